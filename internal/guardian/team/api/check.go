package api

import (
	"fmt"
	"net/http"
	"net/mail"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/words"
)

// The limits on what a message holds.
const (
	MinPassword = 10  // characters
	MaxLine     = 500 // bytes of a name, title, password or reason
	MaxText     = 64 << 10
	MaxPages    = 250 // in one request
	MaxMatches  = 50
	MaxCount    = 1_000_000_000

	maxEntries    = 64
	maxTags       = 16
	maxSlug       = 80
	maxDimensions = 1024
	maxEmail      = 254
)

// Check holds a message to its limits, if it has any.
func Check(message any) error {
	if checked, ok := message.(interface{ Check() error }); ok {
		return checked.Check()
	}
	return nil
}

func invalid(field, format string, args ...any) error {
	return &Problem{Status: http.StatusUnprocessableEntity, Code: "invalid", Message: fmt.Sprintf("%q %s", field, fmt.Sprintf(format, args...))}
}

// Visible drops the characters that could make a terminal show other text than there is.
func Visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
}

func plain(field, value string, least, most int) error {
	switch {
	case len(strings.TrimSpace(value)) < least:
		return invalid(field, "is empty")
	case len(value) > most:
		return invalid(field, "has %d bytes, and the limit is %d", len(value), most)
	case Visible(value) != value:
		return invalid(field, "holds a control character, or is not UTF-8")
	}
	return nil
}

func text(field, value string) error { return plain(field, value, 1, MaxText) }

func line(field, value string, least int) error {
	if strings.ContainsAny(value, "\n\t") {
		return invalid(field, "must be one line, with no tab")
	}
	return plain(field, value, least, MaxLine)
}

// Line makes any text fit where a name or a title goes.
func Line(text string) string {
	return feedback.Clip(page.OneLine(strings.ToValidUTF8(text, "?")), MaxLine)
}

// CheckParameter is for a value in a route's path or query.
func CheckParameter(name, value string) error { return line(name, value, 0) }

func between(field string, value, least, most int) error {
	if value < least || value > most {
		return invalid(field, "is %d, and must be from %d to %d", value, least, most)
	}
	return nil
}

func count(field string, value int) error { return between(field, value, 0, MaxCount) }

func counts(field string, values map[string]int) error {
	if len(values) > maxEntries {
		return invalid(field, "has more than %d entries", maxEntries)
	}
	for name, value := range values {
		if err := line(field, name, 1); err != nil {
			return err
		}
		if err := count(field+"."+name, value); err != nil {
			return err
		}
	}
	return nil
}

func vector(field string, values []float32) error {
	if len(values) == 0 || len(values) > maxDimensions {
		return invalid(field, "has %d dimensions, and must have from 1 to %d", len(values), maxDimensions)
	}
	if slices.ContainsFunc(values, func(v float32) bool { return v < -1000 || v > 1000 }) {
		return invalid(field, "must hold numbers from -1000 to 1000")
	}
	return nil
}

// Slug reduces a name to lowercase letters and digits with single dashes between them. It can be empty.
func Slug(name string) string {
	parts := strings.FieldsFunc(words.Fold(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	joined := strings.Join(parts, "-")
	return strings.TrimRight(joined[:min(len(joined), maxSlug)], "-")
}

func slug(field, value string) error {
	if value == "" || Slug(value) != value {
		return invalid(field, "is %q, and must be up to %d of a-z and 0-9, with single dashes between", feedback.Clip(value, 100), maxSlug)
	}
	return nil
}

func tags(values []string) error {
	if len(values) > maxTags {
		return invalid("tags", "has more than %d entries", maxTags)
	}
	for _, tag := range values {
		if err := slug("tags", tag); err != nil {
			return err
		}
	}
	return nil
}

// Email is the one spelling under which an address is stored.
func Email(typed string) string { return page.Fold(strings.TrimSpace(typed)) }

// CheckEmail accepts a bare address, in any letter case.
func CheckEmail(typed string) error {
	if err := plain("email", typed, 1, maxEmail); err != nil {
		return err
	}
	if parsed, err := mail.ParseAddress(Email(typed)); err != nil || parsed.Address != Email(typed) {
		return invalid("email", "is %q, which is not an address such as name@example.com", typed)
	}
	return nil
}

// CheckPassword is for a new one.
func CheckPassword(password string) error {
	if utf8.RuneCountInString(password) < MinPassword {
		return invalid("password", "must have at least %d characters", MinPassword)
	}
	return plain("password", password, 1, MaxLine)
}
