package engine

// Owner is embedded by a public type whose engine Stride's own servers share.
// It adds nothing that users can see or call.
type Owner struct{ owned *Engine }

// Own returns the Owner of e.
func Own(e *Engine) Owner { return Owner{e} }

func (o Owner) engine() *Engine { return o.owned }

// Of returns the engine of a value that embeds an Owner.
func Of(owner interface{ engine() *Engine }) *Engine { return owner.engine() }
