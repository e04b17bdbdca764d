// Package purchase holds the purchase workflow, and a stand-in for the finance
// system that it pays through. `stride demo` runs both.
package purchase

import _ "embed"

// Definition is the text of purchase.yaml.
//
//go:embed purchase.yaml
var Definition []byte
