package effects

import "strings"

// Method is a call such as db.users.drop() in the code that a run is given.
type Method struct {
	Name string
	// Owner is the name before the dot, or the method whose result this one is called on.
	Owner string
	// Args is the start of the arguments, without spaces and with each string as "".
	Args string
	// Text is the first argument, if that is a string.
	Text string
}

// Methods lists the method calls in the code among a run's arguments and input. Strings and comments hold none.
func (r Run) Methods() []Method {
	lang := python
	switch r.Program {
	case "node", "nodejs", "tsx", "ts-node", "deno", "mongo", "mongosh", "artisan":
		lang = javascript
	}
	var methods []Method
	for _, code := range append([]string{r.Stdin()}, r.Args...) {
		if strings.HasPrefix(code, "--") {
			_, code, _ = strings.Cut(code, "=")
		}
		tokens, owner := tokenize(strings.ReplaceAll(code, "->", "."), lang), ""
		for i := 1; i+1 < len(tokens); i++ {
			if tokens[i] != (token{symbol, "."}) || tokens[i+1].kind != identifier {
				continue
			}
			if tokens[i-1].kind == identifier {
				owner = tokens[i-1].text
			}
			methods = append(methods, methodAt(owner, tokens[i+1:]))
			owner = tokens[i+1].text
		}
	}
	return methods
}

func methodAt(owner string, tokens []token) Method {
	const shown = 6
	method := Method{Name: tokens[0].text, Owner: owner}
	if len(tokens) < 2 || tokens[1] != (token{symbol, "("}) {
		return method
	}
	for i, next := range tokens[1:min(len(tokens), 1+shown)] {
		switch {
		case next.kind != quoted && next.kind != template:
			method.Args += strings.TrimSuffix(next.text, ";")
		case i == 1 || method.Args == "(" || method.Args == "(text(": // SQLAlchemy wraps its statements
			method.Text = next.text
			fallthrough
		default:
			method.Args += `""`
		}
	}
	return method
}
