package step

import (
	"bytes"
	"slices"
	"strings"
)

// A small run is stored as one record, since a store's cost goes by the number of
// records more than by their size. The head's JSON is then followed by the field and
// the data of every other record, in order of field, and each of these ends a line.
// A run that outgrows this is spread, for good, so that a commit costs what it changes.

// maxPackBytes is about where writing all records again costs more than it saves.
const maxPackBytes = 2 << 10

// unpack splits the head's record. pack is nil if the run is spread.
func unpack(record string) (head []byte, pack []Record) {
	data := []byte(record)
	end := strings.IndexByte(record, '\n')
	if end < 0 {
		return data, nil
	}
	head, pack = data[:end], make([]Record, 0, strings.Count(record, "\n")/2)
	for rest := record[end+1:]; rest != ""; {
		field, after, _ := strings.Cut(rest, "\n")
		value, next, _ := strings.Cut(after, "\n")
		from := len(record) - len(after)
		pack, rest = append(pack, Record{field, slices.Clip(data[from : from+len(value)])}), next
	}
	return head, pack
}

// repack turns the changes to a packed run into the one record that holds them or,
// if they do not fit, into all of its records.
func (c *Changes) repack(pack []Record) {
	for _, old := range pack {
		if !slices.Contains(c.Delete, old.Field) && find(c.Put, old.Field) == nil {
			c.Put = append(c.Put, old)
		}
	}
	c.Delete = nil
	head, records := c.Put[0].Data, c.Put[1:]
	size := len(head) + 1
	for _, r := range records {
		size += len(r.Field) + len(r.Data) + 2
		if size > maxPackBytes || strings.Contains(r.Field, "\n") || bytes.Contains(r.Data, []byte("\n")) {
			return
		}
	}
	slices.SortFunc(records, func(a, b Record) int { return strings.Compare(a.Field, b.Field) })
	packed := append(append(make([]byte, 0, size), head...), '\n')
	for _, r := range records {
		packed = append(append(packed, r.Field...), '\n')
		packed = append(append(packed, r.Data...), '\n')
	}
	c.Put[0].Data = packed
	c.Put, c.pack = c.Put[:1:1], records
}

func find(records []Record, field string) []byte {
	for i := range records {
		if records[i].Field == field {
			return records[i].Data
		}
	}
	return nil
}
