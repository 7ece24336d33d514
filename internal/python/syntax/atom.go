package syntax

func (p *parser) atom() Expr {
	switch p.tok.kind {
	case tName:
		return p.name()
	case tString, tFStringStart:
		return p.strings()
	case tInt, tFloat, tImaginary:
		return p.numberLiteral()
	case tNone:
		return p.constant(None)
	case tTrue:
		return p.constant(True)
	case tFalse:
		return p.constant(False)
	case tEllipsis:
		return p.constant(Ellipsis)
	case tLparen:
		return p.parenthesized()
	case tLbracket:
		return p.list()
	case tLbrace:
		return p.dictOrSet()
	}
	p.unexpected("an expression")
	return nil
}

func (p *parser) name() *Name {
	n := p.nodes.names.new()
	n.Span, n.Number = p.tok.span(), p.nameCount
	p.nameCount++
	n.ID = p.identifier()
	return n
}

// constant makes a Constant of the current token.
func (p *parser) constant(k ConstKind) *Constant {
	n := p.nodes.constants.new()
	n.Span, n.Kind = p.tok.span(), k
	p.next()
	return n
}

func (p *parser) parenthesized() Expr {
	start := p.start()
	p.next()
	if p.accept(tRparen) {
		return &Tuple{Span: p.from(start), Parenthesized: true}
	}
	if p.tok.kind == tYield {
		e := p.yieldOrExpressions()
		p.expect(tRparen, "')'")
		return e
	}
	first := p.starNamedExpression()
	switch {
	case p.atComprehension():
		generators := p.comprehensions(first, tRparen, "')'")
		return &GeneratorExp{p.from(start), first, generators}
	case p.tok.kind == tComma:
		elts := p.elements(first, (*parser).starNamedExpression)
		p.expect(tRparen, "',' or ')'")
		return &Tuple{Span: p.from(start), Elts: elts, Parenthesized: true}
	}
	p.expect(tRparen, "')'")
	if _, ok := first.(*Starred); ok {
		p.fail(first.Range(), "cannot use a starred expression here; add a comma to make a tuple")
	}
	return first
}

func (p *parser) list() Expr {
	start := p.start()
	p.next()
	if p.accept(tRbracket) {
		return &List{Span: p.from(start)}
	}
	first := p.starNamedExpression()
	if p.atComprehension() {
		generators := p.comprehensions(first, tRbracket, "']'")
		return &ListComp{p.from(start), first, generators}
	}
	elts := p.displayElements(first, tRbracket, "',' or ']'")
	return &List{Span: p.from(start), Elts: elts}
}

func (p *parser) displayElements(first Expr, closer kind, wanted string) []Expr {
	elts := p.elements(first, (*parser).starNamedExpression)
	if p.atComprehension() {
		p.fail(first.Range(), "put parentheses around the tuple that this comprehension yields")
	}
	p.expect(closer, wanted)
	return elts
}

func (p *parser) dictOrSet() Expr {
	start := p.start()
	p.next()
	if p.accept(tRbrace) {
		return &Dict{Span: p.from(start)}
	}
	if p.accept(tStarStar) {
		return p.dict(start, nil, p.bitOr())
	}
	mayBeKey := p.tok.kind != tStar && p.ahead(1) != tWalrus
	first := p.starNamedExpression()
	switch {
	case mayBeKey && p.tok.kind == tColon:
		value := p.dictValue(first)
		if !p.atComprehension() {
			return p.dict(start, first, value)
		}
		generators := p.comprehensions(first, tRbrace, "'}'")
		return &DictComp{p.from(start), first, value, generators}
	case p.atComprehension():
		generators := p.comprehensions(first, tRbrace, "'}'")
		return &SetComp{p.from(start), first, generators}
	}
	elts := p.displayElements(first, tRbrace, "',' or '}'")
	return &Set{p.from(start), elts}
}

// dict parses a dict display after its first entry.
func (p *parser) dict(start int, key, value Expr) Expr {
	mark := p.exprs.mark()
	for {
		p.exprs.push(key)
		p.exprs.push(value)
		if !p.accept(tComma) || p.tok.kind == tRbrace {
			break
		}
		if p.accept(tStarStar) {
			key, value = nil, p.bitOr()
		} else {
			key = p.dictKey()
			value = p.dictValue(key)
		}
	}
	p.expect(tRbrace, "',' or '}'")
	pairs := p.exprs.stack[mark:]
	n := len(pairs) / 2
	both := make([]Expr, 2*n)
	for i := range n {
		both[i], both[n+i] = pairs[2*i], pairs[2*i+1]
	}
	p.exprs.stack = p.exprs.stack[:mark]
	return &Dict{p.from(start), both[:n:n], both[n:]}
}

// dictKey parses a key after the first, where a missing ':' is likelier than a missing comma.
func (p *parser) dictKey() Expr {
	outer := p.probing
	p.probing = true
	key := p.expression()
	p.probing = outer
	return key
}

func (p *parser) dictValue(key Expr) Expr {
	colon := p.tok.span()
	if !p.accept(tColon) {
		p.fail(key.Range(), "':' expected after dictionary key")
	}
	if p.tok.kind == tRbrace || p.tok.kind == tComma {
		p.fail(colon, "expected a value after the dictionary key and ':'")
	}
	return p.expression()
}

func (p *parser) atComprehension() bool {
	return p.tok.kind == tFor || p.tok.kind == tAsync && p.ahead(1) == tFor
}

// comprehensions parses the clauses after element, and the closing bracket.
func (p *parser) comprehensions(element Expr, closer kind, wanted string) []*Comprehension {
	clauses := p.forClauses(element)
	p.expect(closer, wanted)
	return clauses
}

func (p *parser) forClauses(element Expr) []*Comprehension {
	var clauses []*Comprehension
	for p.atComprehension() {
		start := p.start()
		n := &Comprehension{Async: p.accept(tAsync)}
		n.Target = p.forTarget()
		n.Iter = p.binary(precOr)
		for p.accept(tIf) {
			n.Ifs = append(n.Ifs, p.binary(precOr))
		}
		n.Span = p.from(start)
		clauses = append(clauses, n)
	}
	if _, ok := element.(*Starred); ok {
		p.fail(element.Range(), "iterable unpacking cannot be used in a comprehension")
	}
	return clauses
}
