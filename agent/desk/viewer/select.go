package viewer

import (
	"errors"
	"slices"
	"time"
)

// The list of a <select> is a window of Chrome's own, which no picture shows. So it is never opened,
// and its options are offered as Choices.

// typeAhead is how long Chrome takes a space for a part of an option's name, after another character.
const typeAhead = time.Second

// Choice is an option of a <select>.
type Choice struct {
	Index    int    `json:"index"`
	Label    string `json:"label"`
	Group    string `json:"group,omitempty"`
	Selected bool   `json:"selected,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

// aim is for a press that is about to be made.
func (h *Hands) aim(x, y float64) {
	h.typed = time.Time{}
	h.closeList()
	under := h.find(&point{x, y})
	if under.field != dropdown || under.do("arm", nil, nil) != nil {
		under.release()
		return
	}
	h.aimed = under
}

// openAimed is for the end of that press.
func (h *Hands) openAimed() {
	if h.aimed == nil {
		return
	}
	h.list, h.aimed = h.aimed, nil
	var pressed bool
	if h.list.do("wasPressed", nil, &pressed) != nil || !pressed {
		h.closeList()
	}
	h.refreshList()
}

// refreshList closes the list if its <select> has gone, or has lost the focus.
func (h *Hands) refreshList() {
	if h.list == nil {
		return
	}
	var choices []Choice
	if h.list.do("choices", nil, &choices) != nil || len(choices) == 0 {
		h.closeList()
		return
	}
	h.Choices.Set(choices)
}

func (h *Hands) closeList() {
	if h.list != nil {
		h.list.release()
		h.list = nil
		h.Choices.Set(nil)
	}
}

func (h *Hands) choose(index int, label string) error {
	defer h.closeList()
	var chosen bool
	if h.list == nil || h.list.do("choose", Choice{Index: index, Label: label}, &chosen) != nil || !chosen {
		return errors.New("the page's list has changed")
	}
	return nil
}

// steerList takes the keys that open a list on any system, move in it or close it, and says whether it
// has. The <select> gets the rest, and itself finds an option by its first letters.
func (h *Hands) steerList(key Input) bool {
	step := map[string]int{"ArrowUp": -1, "ArrowDown": 1}[key.Key]
	opens := step != 0 || key.Key == "Enter" || key.Key == "F4" || key.Key == " " && time.Since(h.typed) > typeAhead
	if !opens && key.Key != "Escape" {
		return false
	}
	h.refreshList()
	switch {
	case h.list != nil && step != 0:
		h.stepList(step)
	case h.list != nil:
		h.closeList()
	case !opens:
		return false
	default:
		focused := h.find(nil)
		if focused.field != dropdown {
			focused.release()
			return false
		}
		h.list = focused
	}
	h.refreshList()
	return true
}

func (h *Hands) stepList(step int) {
	choices := h.Choices.Get()
	from := slices.IndexFunc(choices, func(c Choice) bool { return c.Selected })
	for at := from + step; at >= 0 && at < len(choices); at += step {
		if !choices[at].Disabled {
			_ = h.list.do("choose", choices[at], nil) // The list then shows what is chosen.
			return
		}
	}
}
