package tasks

// Limit bounds the calls that all workers together make to one dependency. A
// zero field sets no bound.
type Limit struct {
	Rate        float64 // calls a second, from one a day to a million a second
	Concurrency int     // calls at a time, up to a million
}
