package flow

import "time"

// Role says what a token may do in the HTTP API.
type Role string

// The roles.
const (
	RoleAdmin    Role = "admin"
	RoleService  Role = "service"
	RoleApprover Role = "approver"
	RoleViewer   Role = "viewer"
)

// Token describes a credential of the HTTP API. The secret itself is not kept.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"` // the person or service, as the history names them
	Role      Role      `json:"role"`
	Groups    []string  `json:"groups,omitempty"`
	Email     string    `json:"email,omitempty"` // where mail for this person, and their groups, goes
	CreatedAt time.Time `json:"created_at"`
}
