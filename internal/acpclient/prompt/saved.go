package prompt

import "encoding/hex"

// Saved is a History as it is stored.
type Saved struct {
	System   digest       `json:"system"`
	Tools    digest       `json:"tools"`
	Dialog   []savedEntry `json:"dialog"`
	Answered bool         `json:"answered"`
}

type savedEntry struct {
	Sum        digest `json:"sum"`
	Reply      bool   `json:"reply,omitempty"`
	Unfinished bool   `json:"unfinished,omitempty"`
}

// Save returns the form to store.
func (h History) Save() Saved {
	saved := Saved{System: h.system, Tools: h.tools, Answered: h.answered}
	for _, e := range h.dialog {
		saved.Dialog = append(saved.Dialog, savedEntry{e.sum, e.reply, e.unfinished})
	}
	return saved
}

// Load is the inverse of Save.
func (s Saved) Load() History {
	h := History{system: s.System, tools: s.Tools, answered: s.Answered}
	for _, e := range s.Dialog {
		h.dialog = append(h.dialog, entry{e.Sum, e.Reply, e.Unfinished})
	}
	return h
}

func (d digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

func (d *digest) UnmarshalText(text []byte) error {
	decoded, err := hex.AppendDecode(nil, text)
	copy(d[:], decoded)
	return err
}
