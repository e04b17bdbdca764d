package process

// Console holds the settings of a scheduler's web console.
type Console struct {
	PublicURL string `env:"STRIDE_PUBLIC_URL" placeholder:"URL" help:"Where people reach a scheduler. OpenID Connect needs it."`
	JaegerURL string `env:"STRIDE_JAEGER_URL" placeholder:"URL" help:"The address of Jaeger's UI, for the console's links to traces."`
	OIDC      OIDC   `embed:"" prefix:"oidc-"`
}

// OIDC converts to scheduler.OIDC.
type OIDC struct {
	Issuer         string   `env:"STRIDE_OIDC_ISSUER" placeholder:"URL" help:"An OpenID Connect provider, through which people log in."`
	ClientID       string   `env:"STRIDE_OIDC_CLIENT_ID" placeholder:"ID" help:"Stride's client ID there."`
	ClientSecret   string   `env:"STRIDE_OIDC_CLIENT_SECRET" placeholder:"SECRET" help:"Its secret, if it has one. Prefer the variable: other users can see a flag."`
	Scopes         []string `env:"STRIDE_OIDC_SCOPES" placeholder:"SCOPE" help:"The scopes to ask for besides openid (default: profile,email)."`
	NameClaim      string   `env:"STRIDE_OIDC_NAME_CLAIM" placeholder:"CLAIM" help:"The claim with a person's name (default: email)."`
	GroupsClaim    string   `env:"STRIDE_OIDC_GROUPS_CLAIM" placeholder:"CLAIM" help:"The claim with their groups (default: groups)."`
	AdminGroups    []string `env:"STRIDE_OIDC_ADMIN_GROUPS" placeholder:"GROUP" help:"The groups whose members are admins."`
	ViewerGroups   []string `env:"STRIDE_OIDC_VIEWER_GROUPS" placeholder:"GROUP" help:"The groups whose members are viewers."`
	ApproverGroups []string `env:"STRIDE_OIDC_APPROVER_GROUPS" placeholder:"GROUP" help:"The groups whose members are approvers (default: everyone else at the domains)."`
	Domains        []string `env:"STRIDE_OIDC_DOMAINS" placeholder:"DOMAIN" help:"The domains whose people may log in. OpenID Connect needs these, or groups."`
}
