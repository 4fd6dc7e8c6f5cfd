package model

// Write is a request that waits for the person's yes. It is shown, and never stored.
type Write struct {
	Method   string  `json:"method"`
	Place    string  `json:"place"`           // its host and path
	Label    string  `json:"label,omitempty"` // of the control that led to it
	Fields   []Field `json:"fields,omitempty"`
	Picture  []byte  `json:"-"` // a JPEG of the tab
	Pictured bool    `json:"pictured,omitempty"`
}

// Field is one field of a form.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// String names the write, with none of its fields. It is untrusted text.
func (w Write) String() string {
	if w.Label == "" {
		return w.Method + " " + w.Place
	}
	return "“" + w.Label + "”: " + w.Method + " " + w.Place
}
