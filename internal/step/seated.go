package step

// Seats reports whether a person has a seat at an approval in their own name. Then
// it does not matter whose proxy they are. The approval's record is at hand.
func (s *State) Seats(seq int, person string) bool {
	var err error
	defer s.guard(&err) // the step that follows reports it
	a := s.approval(seq)
	return a != nil && a.seats().naming(person) >= 0
}
