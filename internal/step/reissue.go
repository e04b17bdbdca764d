package step

// Reissue issues every unreported task of a replayed state again.
type Reissue struct{}

func (Reissue) take(st *stepper) error {
	st.closeSuperstep()
	st.walkAll(func(p *path) {
		if p.Dispatch != 0 {
			st.requeue(p)
		}
	})
	return nil
}

// Resend issues again the notices of a replayed state that are still on their way.
type Resend struct{}

func (Resend) take(st *stepper) error {
	for dispatch := range st.Seq + 1 {
		if st.notices.get(st.stored, noticeKey(dispatch)) != nil {
			st.planNotice(dispatch)
		}
	}
	return nil
}
