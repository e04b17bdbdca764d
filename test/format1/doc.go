// Package format1 tests that this build resumes runs that an earlier one left in
// storage format 1.
//
// testdata/redis.txt has one Redis command a line, with its words quoted as in Go.
// Once a release has written the format, the file must not be made again:
//
//	go test ./test/format1 -run Resume -update
package format1
