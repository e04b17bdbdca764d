package main

import (
	"bytes"
	"fmt"
)

const (
	columns               = 2
	panelWidth, barsWidth = 420, 230
	labelWidth, lineStep  = 110, 20
	margin                = 16
)

// draw gives each row a panel of bars on a scale of its own, going down and then across.
func draw(rows []row) []byte {
	panelHeight, perColumn := (len(engines)+2)*lineStep, (len(rows)+columns-1)/columns
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#222">`+"\n",
		columns*panelWidth+margin, perColumn*panelHeight+2*margin)
	fmt.Fprintln(&svg, `<title>Completed runs a second</title><rect width="100%" height="100%" fill="#fff"/>`)
	for i, r := range rows {
		x, y := margin+i/perColumn*panelWidth, 2*margin+i%perColumn*panelHeight
		fmt.Fprintf(&svg, `<text x="%d" y="%d" font-weight="bold">%s: runs/s</text>`+"\n", x, y, r.title)
		most := max(r.best[0].rate, r.bestPeer().rate)
		for engine, c := range r.best {
			if c.rate == 0 {
				continue
			}
			colour, width := "#9aa3ad", max(int(c.rate/most*barsWidth), 1)
			if engine == 0 {
				colour = "#2563eb"
			}
			y += lineStep
			fmt.Fprintf(&svg, `<text x="%d" y="%d">%s</text><rect x="%d" y="%d" width="%d" height="14" fill="%s"/><text x="%d" y="%d">%.0f</text>`+"\n",
				x, y, engineNames[engine], x+labelWidth, y-12, width, colour, x+labelWidth+width+6, y, c.rate)
		}
	}
	return append(svg.Bytes(), "</svg>\n"...)
}
