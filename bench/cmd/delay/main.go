// Command delay relays connections to a server, and holds back what is sent to
// it, as a network would.
package main

import (
	"flag"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/stride/stride/bench/bench"
)

var (
	listen = flag.String("listen", "127.0.0.1:17380", "address to listen on")
	server = flag.String("server", "127.0.0.1:17379", "the server's address")
	delay  = flag.Duration("delay", time.Millisecond, "added to each round trip")
)

type packet struct {
	data []byte
	due  time.Time
}

func main() {
	flag.Parse()
	listener, err := net.Listen("tcp", *listen)
	bench.Check(err)
	for {
		client, err := listener.Accept()
		bench.Check(err)
		upstream, err := net.Dial("tcp", *server)
		bench.Check(err)
		onTheWay := make(chan packet, 4096)
		go receive(client, onTheWay)
		go forward(onTheWay, upstream)
		go func() {
			_, _ = io.Copy(client, upstream) // either side may hang up
			client.Close()
		}()
	}
}

func receive(client net.Conn, onTheWay chan<- packet) {
	defer close(onTheWay)
	buffer := make([]byte, 64<<10)
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		onTheWay <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(*delay)}
	}
}

func forward(onTheWay <-chan packet, upstream net.Conn) {
	defer upstream.Close()
	for p := range onTheWay {
		for time.Now().Before(p.due) { // time.Sleep may add a millisecond of its own
			_ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(time.Until(p.due)))), nil)
		}
		if _, err := upstream.Write(p.data); err != nil {
			return
		}
	}
}
