package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"guardrails/internal/guardian/page"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// outline is what links to and from a page need of it.
type outline struct {
	links   []link
	anchors map[string]bool // folded
	aliases []string
}

type link struct {
	target string
	line   int
	wiki   bool
}

// wikiLinkPriority comes before that of ordinary links.
const wikiLinkPriority = 199

var (
	markdown = sync.OnceValue(func() parser.Parser {
		return parser.New(parser.WithExtensions(extension.NewFootnoteParser()),
			parser.WithInlineParsers(util.Prioritized[parser.InlineParser](wikiLinkParser{}, wikiLinkPriority)))
	})
	// The first alternative takes comments out of the way.
	htmlAttribute = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)<!--.*?-->|\s(id|name|href|src)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))`)
	})
)

// wikiLinkParser reads [[Page#Heading|text]] and ![[image.png]] as links that have no children.
type wikiLinkParser struct{}

type wikiLink struct {
	ast.BaseInline
	target, label string
}

var kindWikiLink = ast.NewNodeKind("WikiLink")

func (*wikiLink) Kind() ast.NodeKind { return kindWikiLink }

func (*wikiLink) Dump([]byte) *ast.NodeDump { return nil }

func (wikiLinkParser) Trigger() []byte { return []byte{'!', '['} }

func (wikiLinkParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	rest, opens := bytes.CutPrefix(bytes.TrimPrefix(line, []byte("!")), []byte("[["))
	end := bytes.IndexAny(rest, "[]")
	if !opens || end <= 0 || !bytes.HasPrefix(rest[end:], []byte("]]")) {
		return nil
	}
	// Neither a shell's [[ test ]] nor the text of a link, as in [[1]](notes.md), is one.
	if rest[0] == ' ' || bytes.HasPrefix(rest[end+2:], []byte("(")) {
		return nil
	}
	if before := block.PrecedingCharacter(); line[0] == '[' && before < unicode.MaxASCII && (unicode.IsLetter(before) || unicode.IsDigit(before)) {
		return nil // an index, as in rows[[1]]
	}
	target, label, labelled := strings.Cut(string(rest[:end]), "|")
	if !labelled {
		label = target
	}
	node := &wikiLink{target: strings.TrimSpace(strings.TrimSuffix(target, `\`)), label: label}
	node.Init(node)
	node.SetPos(segment.Start)
	block.Advance(len(line) - len(rest) + end + 2)
	return node
}

func outlineOf(content string) outline {
	front, body, _ := page.Split(content)
	o := outline{anchors: map[string]bool{}}
	if strings.Contains(front, "lias") {
		o.aliases = page.ReadHeader([]byte(content[:len(content)-len(body)])).Field("aliases alias").Items
	}
	source, firstLine := []byte(body), strings.Count(content[:len(content)-len(body)], "\n")+1
	var breaks []int
	for at, char := range source {
		if char == '\n' {
			breaks = append(breaks, at)
		}
	}
	addLink := func(target string, offset int, wiki bool) {
		before, _ := slices.BinarySearch(breaks, offset)
		o.links = append(o.links, link{target, firstLine + before, wiki})
	}
	addHTML := func(html string, offset int) {
		for _, at := range htmlAttribute().FindAllStringSubmatchIndex(html, -1) {
			group := func(n int) string { return html[max(at[2*n], 0):max(at[2*n+1], 0)] }
			switch value := cmp.Or(group(2), group(3), group(4)); strings.ToLower(group(1)) {
			case "id", "name":
				o.anchors[page.Fold(value)] = true
			case "href", "src":
				addLink(value, offset+at[2], false)
			}
		}
	}
	repeats := map[string]int{}
	_ = ast.Walk(markdown().Parse(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *wikiLink:
			addLink(node.target, node.Pos(), true)
		case *ast.Link:
			addLink(node.Destination.Value(source), node.Pos(), false)
		case *ast.Image:
			addLink(node.Destination.Value(source), node.Pos(), false)
		case *ast.RawHTML:
			addHTML(node.Value.Str(source), node.Pos())
		case *ast.HTMLBlock:
			addHTML(node.Value.Str(source), node.Pos())
		case *ast.Heading:
			o.addHeading(plainText(node, source), repeats)
		}
		return ast.WalkContinue, nil
	})
	for _, line := range page.Prose(body) {
		if at := strings.LastIndexByte(line, '^'); at >= 0 && !strings.Contains(line[at:], " ") { // an Obsidian block's id
			o.anchors[page.Fold(line[at:])] = true
		}
	}
	return o
}

func (o outline) addHeading(title string, repeats map[string]int) {
	if before, id, explicit := strings.Cut(title, "{#"); explicit && strings.HasSuffix(id, "}") {
		o.anchors[page.Fold(strings.TrimSuffix(id, "}"))], title = true, strings.TrimSpace(before)
	}
	anchor := slug(title)
	if repeats[anchor]++; repeats[anchor] > 1 {
		anchor = fmt.Sprint(anchor, "-", repeats[anchor]-1)
	}
	o.anchors[anchor] = true
}

func plainText(node ast.Node, source []byte) string {
	switch node := node.(type) {
	case *wikiLink:
		return node.label
	case *ast.Text:
		return node.Value.Value(source)
	case *ast.CodeSpan:
		return node.Value.Value(source)
	case *ast.AutoLink:
		return node.Label.Value(source)
	case *ast.Image:
		return ""
	}
	var joined strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		joined.WriteString(plainText(child, source))
	}
	return joined.String()
}

// slug is the anchor that GitHub gives a heading.
func slug(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
			return r
		}
		return -1
	}, page.Fold(title))
}
