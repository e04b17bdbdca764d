// Finance serves the stand-in payment service, for use with `stride dev`.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/stride/stride/examples/purchase"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8481", "the address to listen on")
	flag.Parse()
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Finance is up. Start Stride with STRIDE_ENDPOINT_FINANCE=http://%s\n", listener.Addr())
	server := http.Server{Handler: new(purchase.Finance).Handler(), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.Serve(listener))
}
