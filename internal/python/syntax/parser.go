package syntax

import (
	"slices"

	"golang.org/x/text/unicode/norm"
)

type parser struct {
	lexer
	tok   token // tokens[at]
	at    int
	depth int
	// probing is set while the parser looks ahead only to word an error.
	probing bool
	// furthest is the last token that probing reached.
	furthest int
	// yields says that the current function has had a yield.
	yields    bool
	nameCount int32

	exprs    lists[Expr]
	stmts    lists[Stmt]
	keywords lists[*Keyword]
	params   lists[*Arg]
	aliases  lists[*Alias]
	nodes    struct {
		names      slab[Name]
		constants  slab[Constant]
		attributes slab[Attribute]
		calls      slab[Call]
		keywords   slab[Keyword]
		params     slab[Arg]
		aliases    slab[Alias]
		assigns    slab[Assign]
		exprStmts  slab[ExprStmt]
		binOps     slab[BinOp]
	}
}

// slab hands out the commonest nodes from shared blocks, which costs far less
// than an allocation each. Blocks start small because most files are.
type slab[T any] struct {
	block []T
	used  int
}

func (s *slab[T]) new() *T {
	if s.used == len(s.block) {
		s.block, s.used = make([]T, min(len(s.block)+8, 64)), 0
	}
	s.used++
	return &s.block[s.used-1]
}

// lists builds nested lists on one stack, and cuts finished ones from shared blocks.
type lists[T any] struct {
	stack []T
	free  []T
}

func (l *lists[T]) mark() int { return len(l.stack) }
func (l *lists[T]) push(v T)  { l.stack = append(l.stack, v) }

// since removes and returns what was pushed after mark.
func (l *lists[T]) since(mark int) []T {
	const blockSize = 32
	items := l.stack[mark:]
	l.stack = l.stack[:mark]
	n := len(items)
	switch {
	case n == 0:
		return nil
	case n > blockSize/4 && n > len(l.free):
		return slices.Clone(items)
	case n > len(l.free):
		l.free = make([]T, blockSize)
	}
	list := l.free[:n:n]
	l.free = l.free[n:]
	copy(list, items)
	return list
}

// next moves past the current token. No rule takes tError or tEOF, one of
// which ends the tokens, so the index stays in range.
func (p *parser) next() {
	p.at++
	p.tok = p.tokens[p.at]
}

func (p *parser) seek(at int) { p.at, p.tok = at, p.tokens[at] }

// ahead returns the kind of the nth token after the current one.
func (p *parser) ahead(n int) kind { return p.tokens[min(p.at+n, len(p.tokens)-1)].kind }

func (p *parser) accept(k kind) bool {
	if p.tok.kind != k {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(k kind, wanted string) {
	if p.tok.kind != k {
		p.unexpected(wanted)
	}
	p.next()
}

func (p *parser) start() int { return int(p.tok.start) }

// from returns the span from start to the end of the last token taken.
func (p *parser) from(start int) Span { return Span{Start: start, End: int(p.tokens[p.at-1].end)} }

// blockFrom is from for a statement that ends with a block.
func (p *parser) blockFrom(start int) Span {
	last := p.at - 1
	for p.tokens[last].kind == tDedent || p.tokens[last].kind == tNewline {
		last--
	}
	return Span{Start: start, End: int(p.tokens[last].end)}
}

func (p *parser) text(t token) string { return p.src[t.start:t.end] }

func (p *parser) atSoftKeyword(word string) bool { return p.tok.kind == tName && p.text(p.tok) == word }

func (p *parser) identifier() string {
	t := p.tok
	p.expect(tName, "a name")
	if t.flags == flagNonASCII {
		return norm.NFKC.String(p.text(t))
	}
	return p.text(t)
}

// descend guards the rules that recurse without opening a bracket or a block.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxDepth {
		p.fail(p.tok.span(), tooDeep, MaxDepth)
	}
}

func (p *parser) ascend() { p.depth-- }
