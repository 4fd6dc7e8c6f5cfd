package targets

// Filter is the protocol's TargetFilter: the first entry that fits a type decides.
type Filter []FilterEntry

// FilterEntry takes in or leaves out one type of target, or with no Type every type.
type FilterEntry struct {
	Type    string `json:"type,omitempty"`
	Exclude bool   `json:"exclude,omitempty"`
}

// Only is the filter for some types.
func Only(types ...string) Filter {
	f := Filter{}
	for _, kind := range types {
		f = append(f, FilterEntry{Type: kind})
	}
	return f
}

// OrDefault is the filter, or Chrome's default if there is none.
func (f Filter) OrDefault() Filter {
	if f == nil {
		return Filter{{"browser", true}, {"tab", true}, {}}
	}
	return f
}

// Without is the filter with some types left out.
func (f Filter) Without(types ...string) Filter {
	var first Filter
	for _, kind := range types {
		first = append(first, FilterEntry{kind, true})
	}
	return append(first, f.OrDefault()...)
}

// Matches says whether a type of target passes.
func (f Filter) Matches(kind string) bool {
	for _, entry := range f.OrDefault() {
		if entry.Type == "" || entry.Type == kind {
			return !entry.Exclude
		}
	}
	return false
}
