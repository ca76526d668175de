package words

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Query is what to look for, taken from any text. No character of that text is an operator.
type Query struct {
	// Terms are folded words, and phrases of them with single spaces.
	Terms []string
	// Literals are the folded identifiers and quotations, which a page may hold letter for letter.
	Literals []string
}

// Limits keep a pasted page as quick as a question.
const (
	maxQueryBytes = 8 << 10
	maxTerms      = 64
	maxLiterals   = 8
	maxPhrase     = 16
)

// stopWords are the function words of English and Portuguese, folded.
const stopWords = " a about after again all also am an and any are as at be because been before being but by can could d did didn do does doesn doing don " +
	"for from had has have having he her here him his how i if in into is isn it its just ll m me might must my no nor not of on onto or our ours re s shall " +
	"she should so some such t than that the their them then there these they this those to too us ve very was we were what when where whether which while who " +
	"whom whose why will with would you your " +
	"ao aos com como da das de dos e ela elas ele em essa esse esta estao este eu foi ha isso isto ja mais mas meu minha na nao nas nos nossa nosso num numa " +
	"o onde os ou para pela pelo por porque posso pra quais qual quando que quem sao se seu sua tem um uma voce "

// Parse reads a query.
func Parse(text string) (q Query) {
	text = strings.ToValidUTF8(text[:min(len(text), maxQueryBytes)], " ")
	quoted := strings.Split(strings.NewReplacer("“", `"`, "”", `"`, "`", `"`).Replace(text), `"`)
	for i := 1; i < len(quoted)-1; i += 2 {
		q.addLiteral(quoted[i])
	}
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"`'’,;()[]{}<>|*", r) || r >= 0x3000 && !inWord(r)
	}) {
		q.addField(field)
	}
	if len(q.Terms) == 0 { // only stop words
		for _, word := range Split(text) {
			q.addTerm(word)
		}
	}
	return q
}

func (q *Query) addField(field string) {
	bare := strings.TrimFunc(field, func(r rune) bool { return !inWord(r) })
	parts := Split(bare)
	if strings.ContainsFunc(bare, unspaced) {
		q.addUnspaced(parts)
		return
	}
	switch {
	case len(parts) == 0:
	case field[0] == '#' || strings.HasPrefix(field, "--") || field[0] == '.' && field[1] != '.':
		q.addLiteral(strings.TrimRight(field, ".:?!")) // a tag, a flag or a dotfile
	case isIdentifier(bare, parts):
		q.addLiteral(bare)
	case len(parts) > 1:
		q.addTerm(parts...)
	}
	for _, word := range parts {
		if !isStopWord(word) {
			q.addTerm(word)
		}
	}
}

// addUnspaced looks for each pair of neighbouring characters, since it cannot know where the words end.
func (q *Query) addUnspaced(parts []string) {
	single := func(i int) bool { return i >= 0 && i < len(parts) && strings.ContainsFunc(parts[i], unspaced) }
	for i, part := range parts {
		if single(i) && single(i+1) {
			q.addTerm(part, parts[i+1])
		} else if !single(i) || !single(i-1) {
			q.addTerm(part)
		}
	}
}

func isStopWord(word string) bool { return strings.Contains(stopWords, " "+word+" ") }

// isIdentifier is true of a_b, a/b.c, A::B, a-b-c, camelCase, k8s and ACRONYM, and false of an ordinary hyphenated word.
func isIdentifier(bare string, parts []string) bool {
	if len(parts) > 1 {
		return len(bare) > 3 && (len(parts) > 2 || !strings.Contains(bare, "-") || strings.ContainsAny(bare, "0123456789"))
	}
	if !strings.ContainsFunc(bare, unicode.IsLetter) || isStopWord(parts[0]) {
		return false
	}
	return humps(bare) != bare || strings.ContainsFunc(bare, unicode.IsDigit) ||
		utf8.RuneCountInString(bare) > 2 && !strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsUpper(r) })
}

func (q *Query) addLiteral(text string) {
	literal := Fold(strings.Join(strings.Fields(text), " "))
	if parts := Split(text); len(parts) > 0 && len(parts) <= maxPhrase {
		if q.addTerm(parts...); len(q.Literals) < maxLiterals && !slices.Contains(q.Literals, literal) {
			q.Literals = append(q.Literals, literal)
		}
	}
}

func (q *Query) addTerm(parts ...string) {
	if term := strings.Join(parts[:min(len(parts), maxPhrase)], " "); len(q.Terms) < maxTerms && !slices.Contains(q.Terms, term) {
		q.Terms = append(q.Terms, term)
	}
}

// Stem is the start of a term that its other forms share, roughly. It suits a search for substrings.
func Stem(term string) string {
	term = Singular(term)
	for _, ending := range []string{"ing", "ies", "ed", "es", "s", "e", "y"} {
		if stem, found := strings.CutSuffix(term, ending); found && len(stem) >= 4 {
			return stem
		}
	}
	return term
}

// Rarity is the weight of a term that some of all texts hold: BM25's inverse document frequency.
func Rarity(holders, all int) float64 {
	return math.Log(1 + (float64(all-holders)+0.5)/(float64(holders)+0.5))
}

// Matches says for each term whether a text has a word that starts with its stem.
func (q Query) Matches(text string) (matches []bool, count int) {
	text, matches = " "+Searchable(text), make([]bool, len(q.Terms))
	for i, term := range q.Terms {
		if matches[i] = strings.Contains(text, " "+Stem(term)); matches[i] {
			count++
		}
	}
	return matches, count
}
