package effects

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// hunk replaces some lines of a file with others. Both lists include the context.
type hunk struct {
	before, after []string
	anchor        string // a line that comes earlier in the file
	line          int    // where a unified diff expects it, from 1
}

// filePatch is what a patch does to one file. An empty from creates it, and an empty to deletes it.
type filePatch struct {
	from, to string
	hunks    []hunk
	added    strings.Builder
}

func (p *filePatch) take(line string) {
	if len(p.hunks) == 0 {
		p.hunks = []hunk{{}}
	}
	h := &p.hunks[len(p.hunks)-1]
	mark, text := cmp.Or(line, " ")[0], line[min(1, len(line)):]
	if mark == ' ' || mark == '-' {
		h.before = append(h.before, text)
	}
	if mark == ' ' || mark == '+' {
		h.after = append(h.after, text)
	}
	if mark == '+' {
		p.added.WriteString(text + "\n")
	}
}

func patchLines(text string) []string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	return strings.Split(strings.TrimRight(text, "\n"), "\n")
}

// applyPatch reads Codex's format.
func (s *shell) applyPatch(text, by string) {
	s.changes = true
	var patches []*filePatch
	current := &filePatch{}
	for _, line := range patchLines(text) {
		verb, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case verb == "*** Add File":
			current = &filePatch{to: name}
		case verb == "*** Delete File":
			current = &filePatch{from: name}
		case verb == "*** Update File":
			current = &filePatch{from: name, to: name}
		case verb == "*** Move to":
			current.to = name
			continue
		case verb == "*** End Patch":
			current = &filePatch{}
			continue
		case strings.HasPrefix(line, "@@"):
			current.hunks = append(current.hunks, hunk{anchor: strings.TrimSpace(line[2:])})
			continue
		default:
			current.take(line)
			continue
		}
		patches = append(patches, current)
	}
	s.patchFiles(patches, by)
}

func (c *command) patch() stream {
	if c.Has("--dry-run") {
		return stream{}
	}
	diff := c.input(append(c.Values("-i", "--input"), c.From(1)...))
	c.within(c.Value("-d", "--directory")).applyDiff(diff, c.Value("-p", "--strip"), c.Has("-R", "--reverse"), c.name, c.Operand(0))
	return stream{}
}

// applyDiff reads a unified diff. strip is the value of -p, and target overrides the names in the diff.
func (s *shell) applyDiff(diff stream, strip string, reverse bool, by, target string) {
	s.opaque = true
	patches := parseDiff(patchLines(diff.best()))
	if len(patches) == 0 && target != "" {
		s.rewrite(target, by, false)
	}
	for _, patch := range patches {
		patch.from, patch.to = stripPath(patch.from, strip), stripPath(patch.to, strip)
		if target != "" {
			patch.from, patch.to = target, target
		}
		if reverse {
			patch.from, patch.to = patch.to, patch.from
			patch.added.Reset()
			for i, h := range patch.hunks {
				patch.hunks[i].before, patch.hunks[i].after = h.after, h.before
			}
		}
		// Plain diffs name a backup on the old side.
		if patch.from != "" && patch.to != "" && by == "patch" {
			if s.exists(patch.to) {
				patch.from = patch.to
			}
			patch.to = patch.from
		}
	}
	s.patchFiles(patches, by)
}

func parseDiff(all []string) []*filePatch {
	var patches []*filePatch
	current, inHunk := &filePatch{}, false
	for i := 0; i < len(all); i++ {
		line, next := all[i], ""
		if i+1 < len(all) {
			next = all[i+1]
		}
		switch {
		case strings.HasPrefix(line, "--- ") && strings.HasPrefix(next, "+++ "):
			current, inHunk = &filePatch{from: line[4:], to: next[4:]}, false
			patches = append(patches, current)
			i++
		case strings.HasPrefix(line, "rename from ") && strings.HasPrefix(next, "rename to "):
			if i++; i+2 >= len(all) || !strings.HasPrefix(all[i+1], "index ") {
				patches = append(patches, &filePatch{from: "a/" + line[len("rename from "):], to: "b/" + next[len("rename to "):]})
			}
		case strings.HasPrefix(line, "@@"):
			start, _, _ := strings.Cut(strings.TrimPrefix(line, "@@ -"), " ")
			start, count, _ := strings.Cut(start, ",")
			number, _ := strconv.Atoi(start)
			if count == "0" {
				number++ // an insertion names the line before it
			}
			current.hunks, inHunk = append(current.hunks, hunk{line: max(number, 1)}), true
		case strings.HasPrefix(line, "diff "):
			inHunk = false
		case inHunk:
			current.take(line)
		}
	}
	return patches
}

func stripPath(name, strip string) string {
	name, _, _ = strings.Cut(name, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	if name == "/dev/null" {
		return ""
	}
	parts := strings.Split(name, "/")
	count, err := strconv.Atoi(strip)
	if err != nil || count >= len(parts) || count < 0 {
		count = len(parts) - 1
	}
	return strings.Join(parts[count:], "/")
}

func (s *shell) patchFiles(patches []*filePatch, by string) {
	for _, patch := range patches {
		if patch.to == "" {
			s.remove(patch.from, false, by)
			continue
		}
		before := literal("")
		if patch.from != "" {
			before = s.open(patch.from)
		}
		if patch.from != "" && patch.from != patch.to {
			s.move(patch.from, patch.to, by)
		}
		after := before.through(patch.apply)
		after.hint += patch.added.String()
		if by == "" && patch.from == "" && s.exists(patch.to) {
			s.write(patch.to, after, "apply_patch") // unlike an edit tool, it replaces a file that was never read
			continue
		}
		s.write(patch.to, after, by)
	}
}

func (p *filePatch) apply(text string) (string, bool) {
	crlf := strings.Contains(text, "\r\n")
	var rest, out []string
	if text != "" {
		rest = strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	}
	total := len(rest)
	for _, h := range p.hunks {
		at := h.locate(rest, h.line-1-(total-len(rest)))
		if at < 0 {
			return "", false
		}
		out = append(append(out, rest[:at]...), h.after...)
		rest = rest[at+len(h.before):]
	}
	text, _ = lines(append(out, rest...)).read()
	if crlf {
		text = withCRLF(text)
	}
	return text, true
}

// locate finds the hunk's old lines, at the expected index if they are there, ignoring indentation as a last resort.
func (h hunk) locate(all []string, expected int) int {
	fits := func(at int, same func(a, b string) bool) bool {
		return at >= 0 && at+len(h.before) <= len(all) && slices.EqualFunc(all[at:at+len(h.before)], h.before, same)
	}
	exactly := func(a, b string) bool { return a == b }
	loosely := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	if h.line > 0 && fits(expected, exactly) {
		return expected
	}
	start := 0
	if h.anchor != "" {
		start = max(0, slices.IndexFunc(all, func(line string) bool { return loosely(line, h.anchor) }))
	}
	if len(h.before) == 0 {
		if len(h.after) == 0 {
			return start
		}
		return len(all)
	}
	for _, same := range []func(a, b string) bool{exactly, loosely} {
		for at := start; at < len(all); at++ {
			if fits(at, same) {
				return at
			}
		}
	}
	return -1
}
