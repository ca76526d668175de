package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxRounds = 2000 // of one loop; the rest count as one round with an unknown value

// chain walks a && b || c | d from the left without recursion, so that its length is no depth.
func (s *shell) chain(cmd *syntax.BinaryCmd, in stream) stream {
	links := []*syntax.BinaryCmd{cmd}
	for {
		left := links[len(links)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || left.Negated || len(left.Redirs) > 0 || isPipe(inner) != isPipe(cmd) {
			break
		}
		links = append(links, inner)
	}
	slices.Reverse(links)
	if isPipe(cmd) {
		out := s.subshell().stmt(links[0].X, in)
		for _, link := range links {
			out = s.subshell().stmt(link.Y, out)
		}
		s.status = either
		return out
	}
	outs := []stream{s.stmt(links[0].X, in)}
	for _, link := range links {
		left, skipsOn := s.status, fails
		if link.Op == syntax.OrStmt {
			skipsOn = succeeds
		}
		if left == skipsOn {
			continue
		}
		out := s.stmt(link.Y, in)
		if left == either && link.Op == syntax.OrStmt {
			out.text = nil // one side speaks, and we cannot tell which
			if text, known := outs[len(outs)-1].read(); known && text != "" {
				out.text = literal("").text
			}
		}
		if outs = append(outs, out); left == either && s.status != skipsOn {
			s.status = either
		}
	}
	return concat(outs...)
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

func (s *shell) branch(clause *syntax.IfClause, in stream) stream {
	var outs []stream
	certain := true
	for ; clause != nil; clause = clause.Else {
		s.status = succeeds
		outs = append(outs, s.stmts(clause.Cond, in))
		condition := s.status
		certain = certain && condition != either
		if condition != fails {
			outs = append(outs, s.stmts(clause.Then, in))
		}
		if condition == succeeds {
			break
		}
	}
	out := concat(outs...)
	if !certain {
		out.text = nil
	}
	return out
}

func (s *shell) forLoop(loop *syntax.ForClause, in stream) stream {
	iter, ok := loop.Loop.(*syntax.WordIter)
	if !ok || iter.Name == nil {
		s.substitutionsIn(loop.Loop)
		return s.stmts(loop.Do, in).scrambled()
	}
	items := s.params[1:]
	if iter.InPos.IsValid() {
		items = s.fields(iter.Items)
	}
	var outs []stream
	for _, item := range s.capped(items) {
		s.set(iter.Name.Value, item)
		outs = append(outs, s.stmts(loop.Do, in))
	}
	return concat(outs...)
}

func (w *walker) capped(items []string) []string {
	if len(items) <= maxRounds {
		return items
	}
	return append(slices.Clip(items[:maxRounds]), w.unknown("…"))
}

// whileLoop gives a loop that reads its input one round for each line, and any other loop one round.
func (s *shell) whileLoop(loop *syntax.WhileClause, in stream) stream {
	reads := false
	for _, stmt := range loop.Cond {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			call, ok := node.(*syntax.CallExpr)
			reads = reads || ok && len(call.Args) > 0 && call.Args[0].Lit() == "read"
			return !reads
		})
	}
	if !reads {
		return concat(s.stmts(loop.Cond, in), s.stmts(loop.Do, in)).scrambled()
	}
	defer func(before string) { s.swept = before }(s.swept)
	s.swept = in.swept
	var outs []stream
	for _, line := range s.capped(splitRecords(s.capture(in, "$(read)"))) {
		outs = append(outs, s.stmts(loop.Cond, s.emit(line+"\n")), s.stmts(loop.Do, stream{}))
	}
	return concat(outs...)
}

func splitRecords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == 0 })
}
