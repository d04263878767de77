package messages

import (
	"fmt"
	"log/slog"
)

// A Secret is a value that a model may enter without seeing it, by writing
// {{secret:NAME}} as the whole of a text or a value. It has one place, Site or
// App, and one source: Env, File, Command or Value.
type Secret struct {
	// Name is 1 to 64 letters, digits, dots, dashes and underscores.
	Name string `json:"name"`
	// Owner is the SessionOptions.Owner whose sessions may use it. Default: those that name no owner.
	Owner string `json:"owner,omitempty"`

	// Site is the exact origin of the frame that may take it, such as "https://shop.example".
	Site string `json:"site,omitempty"`
	// App is the program that may take it: the name of its executable, or the whole path.
	App string `json:"app,omitempty"`
	// AnyField lets it go into a field that is no password field. TOTP implies it.
	AnyField bool `json:"any_field,omitempty"`

	// Env names a variable of this process, which no child then inherits.
	Env string `json:"env,omitempty"`
	// File has it as its first line.
	File string `json:"file,omitempty"`
	// Command prints it as its first line, within 30 seconds. No shell reads it.
	Command []string `json:"command,omitempty"`
	// Value is the secret itself.
	Value string `json:"value,omitempty"`
	// TOTP says that the source holds a key, in base32 or as an otpauth:// address,
	// and that its current one-time code is entered.
	TOTP bool `json:"totp,omitempty"`
}

// String returns the placeholder, so that printing a Secret gives nothing away.
func (s Secret) String() string { return "{{secret:" + s.Name + "}}" }

// GoString is String for the verb %#v.
func (s Secret) GoString() string { return fmt.Sprintf("messages.Secret{Name: %q}", s.Name) }

// LogValue implements slog.LogValuer.
func (s Secret) LogValue() slog.Value { return slog.StringValue(s.String()) }

// A SecretRequest is the part of a PersonRequest that asks for a secret. The engine,
// not the agent, says where the field is, and the secret can go nowhere else.
type SecretRequest struct {
	// Name is what the secret will be called. No other request of the session has it.
	Name string `json:"name"`
	// Field is the label of the field that it is wanted for, made safe to print.
	Field string `json:"field,omitempty"`
	// These are as in Secret. AnyField is set if that field shows its text.
	Site     string `json:"site,omitempty"`
	App      string `json:"app,omitempty"`
	AnyField bool   `json:"any_field,omitempty"`
}

// With returns the secret that answers r.
func (r *SecretRequest) With(value string) Secret {
	return Secret{Name: r.Name, Site: r.Site, App: r.App, AnyField: r.AnyField, Value: value}
}
