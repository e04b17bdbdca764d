package api

import (
	"context"
	"encoding/csv"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

const csvType = "text/csv"

func (a *API) addAudit() {
	op := get("/v1/runs/{id}/audit.csv", "export-events", "Get a run's whole history as CSV")
	op.Responses = map[string]*huma.Response{"200": {Description: "A row for each event", Content: content[string](a, csvType)}}
	route(a, op, (*call).exportEvents)
}

func (c *call) exportEvents(ctx context.Context, in *RunID) (*answer[func(huma.Context)], error) {
	events := c.history(in.ID)
	first, err := events.page(ctx, client.Paging{})
	return ok(func(h huma.Context) {
		h.SetHeader("Content-Type", csvType+"; charset=utf-8")
		h.SetHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": in.ID + ".csv"}))
		if err := c.writeCSV(ctx, events, first); err != nil {
			_ = c.api.problemOf(ctx, "export-events", err) // for the log
			panic(http.ErrAbortHandler)                    // so that half a trail cannot pass for a whole one
		}
	}, err)
}

// The mark tells a spreadsheet that the text is UTF-8.
var auditColumns = []string{"\ufeffseq", "at", "superstep", "type", "node", "actor", "decision", "comment", "event"}

func (c *call) writeCSV(ctx context.Context, events *history, page flow.Page[flow.Event]) (err error) {
	rows := csv.NewWriter(c.writer)
	_ = rows.Write(auditColumns) // an error is kept for Error
	for {
		for _, e := range page.Items {
			whole, _ := jsonx.Marshal(&e) // it was JSON a moment ago
			row := []string{
				strconv.Itoa(e.Seq), e.At.UTC().Format(time.RFC3339Nano), strconv.Itoa(e.Superstep), string(e.Type),
				e.Node, e.Actor, string(e.Decision), e.Comment,
				strings.ReplaceAll(string(whole), ";", `\u003b`), // the same JSON, in which no formula can start
			}
			for i, cell := range row {
				row[i] = formulaStart.ReplaceAllString(cell, "$1'$2")
			}
			_ = rows.Write(row)
		}
		if rows.Flush(); page.Next == "" || rows.Error() != nil {
			return rows.Error()
		}
		if page, err = events.page(ctx, client.Paging{Cursor: page.Next}); err != nil {
			return err
		}
	}
}

// formulaStart finds where a spreadsheet would begin a formula: at the start of a
// cell or, where the locale splits cells there, after a semicolon or a line break.
var formulaStart = regexp.MustCompile(`(^|[;\r\n])([\s\p{Z}\p{Cf}"]*[-=+@－＝＋＠])`)
