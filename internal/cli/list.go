package cli

import (
	"context"
	"net/url"
	"strconv"

	"github.com/stride/stride/flow"
)

// paging holds the flags of a command that lists.
type paging struct {
	Limit  int    `default:"50" help:"The most to list, up to 1000."`
	Cursor string `help:"Go on from where an earlier list stopped."`
}

// listing describes a list of the API, and how it looks as a table.
type listing[T any] struct {
	paging
	name    string // below /v1
	query   url.Values
	none    string // what to say of an empty list
	heading []string
	row     func(T) []string
}

func (l listing[T]) print(ctx context.Context, t *terminal, api *remote) error {
	page, err := l.fetch(ctx, api)
	if err != nil {
		return err
	}
	t.emit(page.raw)
	if len(page.value.Items) == 0 {
		t.say("%s", l.none)
		return nil
	}
	rows := [][]string{l.heading}
	for _, item := range page.value.Items {
		rows = append(rows, l.row(item))
	}
	t.table("", rows...)
	if page.value.Next != "" {
		t.say("")
		t.say("For more, add --cursor=%s", shellWord(page.value.Next))
	}
	return nil
}

// fetch passes over pages that a filter has left empty.
func (l listing[T]) fetch(ctx context.Context, api *remote) (answer[flow.Page[T]], error) {
	l.query.Set("limit", strconv.Itoa(l.Limit))
	for cursor := l.Cursor; ; {
		l.query.Set("cursor", cursor)
		page, err := get[flow.Page[T]](ctx, api, route(l.query, l.name))
		if cursor = page.value.Next; err != nil || len(page.value.Items) > 0 || cursor == "" {
			return page, err
		}
	}
}
