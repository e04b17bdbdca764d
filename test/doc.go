// Package test runs Stride as it is deployed: built programs, as processes of
// their own, on a real Redis.
package test
