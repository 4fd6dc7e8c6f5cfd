package viewer

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"tabwarden/chrome/cdp"
)

// maxKeyByKey is the length of the longest text that is typed rather than inserted. The boxes for a
// one-time code take one key each, and a key goes to what has the focus, where Chrome inserts text
// in the last field that had it.
const maxKeyByKey = 64

const minCode = 4 // characters

// write is for a paste, or for a word from a phone's keyboard.
func (h *Hands) write(text string) error {
	into := noField
	if isLong(text) || strings.ContainsFunc(text, isGap) {
		focused := h.find(nil)
		focused.release()
		into = focused.field
	}
	text = into.fit(text)
	if isLong(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return h.insert(text, into)
	}
	for _, r := range text {
		key := Input{Kind: "keydown", Key: string(r)}
		if r < utf8.RuneSelf && (r == ' ' || unicode.IsLetter(r) || unicode.IsDigit(r)) {
			key.KeyCode = int(unicode.ToUpper(r))
		}
		if err := h.keyDown(key); err != nil {
			return err
		}
		key.Kind = "keyup"
		if err := h.press(key); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hands) insert(text string, into field) error {
	if into == noField || into == dropdown {
		return errors.New("no text field has the focus")
	}
	if h.page.Call("Input.insertText", cdp.Object{"text": text}, nil) != nil {
		return errors.New("the page did not take the text")
	}
	return nil
}

// fit drops what came along when a text was copied, and would spoil it in this field.
func (f field) fit(text string) string {
	if f == digitBox && utf8.RuneCountInString(text) < minCode {
		f = codeField // Any narrow field looks like such a box, and may be meant to get "-5".
	}
	switch f {
	case manyLines:
		return text
	case digitBox:
		return strings.Join(strings.FieldsFunc(text, isGap), "")
	case codeField:
		return strings.Join(strings.Fields(text), "")
	default:
		return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
	}
}

func isLong(text string) bool { return utf8.RuneCountInString(text) > maxKeyByKey }

func isGap(r rune) bool { return r == '-' || unicode.IsSpace(r) || unicode.IsControl(r) }
