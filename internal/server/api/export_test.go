package api

import "time"

func init() { keepAlive = 50 * time.Millisecond }

var UnavailableBecause = unavailableBecause
