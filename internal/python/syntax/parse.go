// Package syntax parses Python 3.8 to 3.14 into a tree shaped like CPython's
// ast, with byte spans and comments.
//
// It accepts and rejects what compile() does in CPython 3.14, so a tree that it
// returns is free of such faults as a return outside a function or a repeated
// keyword argument. It stops at the first error, and names the line that
// CPython would. It does not say which version a construct needs.
//
// A file goes through three passes: the lexer, a recursive-descent parser, and
// the checks that CPython makes while it builds scopes and bytecode. Names and
// most strings in the tree share the memory of the file's text.
//
// A \N{...} that names a Hangul syllable, a rare alias or a character newer than Unicode 15 is reported, not read.
package syntax

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"dagwright/internal/source"
)

const (
	// MaxFileSize is the largest file that is parsed, in bytes.
	MaxFileSize = 16 << 20
	// MaxDepth bounds the depth of a tree, so that callers may recurse over it.
	// Every operator in a chain such as a >> b >> c is one level.
	MaxDepth = 20_000
)

// Error is the first thing in a file that CPython's compile() would refuse.
type Error struct {
	Path string
	source.Position
	Span    Span
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.Path, e.Line, e.Column, e.Message)
}

// Parse parses a file. Its error is an *Error.
func Parse(file *source.File) (*Module, error) {
	module := &Module{Span: Span{End: len(file.Text)}, File: file}
	err := run(file, func(p *parser) Node {
		module.Body = p.statements(tEOF)
		module.Comments, module.NameCount = slices.Clone(p.comments), int(p.nameCount)
		return module
	})
	if err != nil {
		return nil, err
	}
	return module, nil
}

// ParseBytes decodes a file as Python does and parses it. Its error is an *Error.
func ParseBytes(path string, data []byte) (*Module, error) {
	file, err := source.DecodePython(path, data)
	if bad, ok := errors.AsType[*source.DecodeError](err); ok {
		return nil, &Error{Path: path, Position: bad.Position, Message: bad.Message}
	}
	return Parse(file)
}

// ParseExpr parses a file that holds one expression, as eval() does. Its error is an *Error.
func ParseExpr(file *source.File) (Expr, error) {
	var expr Expr
	err := run(file, func(p *parser) Node {
		indented := p.accept(tIndent)
		expr = p.starExpressions()
		p.expect(tNewline, "the end of the expression")
		if indented {
			p.accept(tDedent)
		}
		if p.tok.kind != tEOF {
			p.unexpected("the end of the expression")
		}
		return expr
	})
	if err != nil {
		return nil, err
	}
	return expr, nil
}

// tokenBuffers spares each file the largest allocation of a parse.
var tokenBuffers sync.Pool

func run(file *source.File, rule func(*parser) Node) error {
	if len(file.Text) > MaxFileSize {
		return problem{message: fmt.Sprintf("the file is larger than %d MiB, the most that is read", MaxFileSize>>20)}.in(file)
	}
	buffer, ok := tokenBuffers.Get().(*[]token)
	if !ok {
		buffer = new([]token)
	}
	p := &parser{lexer: lexer{src: file.Text, tokens: slices.Grow((*buffer)[:0], len(file.Text)/6)}}
	p.tokenize()
	defer func() {
		*buffer = p.tokens
		tokenBuffers.Put(buffer)
	}()

	p.tok = p.tokens[0]
	var root Node
	if failed := p.attempt(func() { root = rule(p) }); failed != nil {
		return p.blame(*failed, file).in(file)
	}
	if failed := check(root, p.declares); failed != nil {
		return failed.in(file)
	}
	return nil
}
