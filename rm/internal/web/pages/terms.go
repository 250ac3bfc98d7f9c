package pages

// terms are a queue policy's words for what a queue is owed.
type terms struct {
	// Owed is for the middle of a phrase, Column for a table, and Heading for a card or a legend.
	Owed, Column, Heading string
	// Holder is for what an application or a queue that holds resources is owed at the moment.
	Holder string
	// OnlyMemory says why nothing else may be owed.
	OnlyMemory string
}

func (s *site) terms() terms {
	if s.view.HasGuarantees() {
		return terms{"guarantee", "Guarantee", "Guarantee", "share", "Only DominantResourceCalculator guarantees anything but memory."}
	}
	return terms{"share", "Share", "Fair share", "fair share", "Only the DRF policy shares out anything but memory."}
}
