package syntax

import (
	"sync"

	"dagwright/internal/source"
)

// Span is a range of bytes in the text of a Module's File.
type Span = source.Span

// Node is any part of the tree. Every node embeds a Span, so n.Span, n.Start
// and n.End work on concrete types and n.Range() on interfaces. Spans are
// CPython's: parentheses around an expression are outside it (a tuple's and a
// generator's are inside), and decorators are outside their definition.
type Node interface {
	Range() Span
}

// Stmt is a statement.
type Stmt interface {
	Node
	stmt()
}

// Expr is an expression.
type Expr interface {
	Node
	expr()
}

// Pattern is a pattern of a match statement.
type Pattern interface {
	Node
	pattern()
}

// Module is a parsed file.
type Module struct {
	Span
	File *source.File
	Body []Stmt
	// Comments are in source order, each from its '#' to the end of its line.
	Comments []Span
	// NameCount bounds the Number of each Name.
	NameCount int
	// Resolved belongs to package resolve, which keeps its result with the tree.
	Resolved struct {
		sync.Once
		Names any
	}
}

// Statements.
type (
	// FunctionDef is def or async def.
	FunctionDef struct {
		Span
		Name       string
		NameSpan   Span
		Async      bool
		Decorators []Expr
		TypeParams []*TypeParam
		Args       *Arguments
		Returns    Expr // may be nil
		Body       []Stmt
		Generator  bool // the body itself holds a yield
	}
	// ClassDef is a class statement.
	ClassDef struct {
		Span
		Name       string
		NameSpan   Span
		Decorators []Expr
		TypeParams []*TypeParam
		Bases      []Expr
		Keywords   []*Keyword
		Body       []Stmt
	}
	// Return is a return statement; Value may be nil.
	Return struct {
		Span
		Value Expr
	}
	// Delete is a del statement.
	Delete struct {
		Span
		Targets []Expr
	}
	// Assign is a = b = value.
	Assign struct {
		Span
		Targets []Expr
		Value   Expr
	}
	// TypeAlias is type Name[T] = Value.
	TypeAlias struct {
		Span
		Name       *Name
		TypeParams []*TypeParam
		Value      Expr
	}
	// AugAssign is Target += Value and its like.
	AugAssign struct {
		Span
		Target Expr
		Op     Op
		Value  Expr
	}
	// AnnAssign is Target: Annotation = Value; Value may be nil.
	AnnAssign struct {
		Span
		Target     Expr
		Annotation Expr
		Value      Expr
		Simple     bool // the target is a name without parentheses
	}
	// For is for or async for.
	For struct {
		Span
		Async  bool
		Target Expr
		Iter   Expr
		Body   []Stmt
		Else   []Stmt
	}
	// While is a while loop.
	While struct {
		Span
		Test Expr
		Body []Stmt
		Else []Stmt
	}
	// If is an if statement. An elif is an If that is alone in Else.
	If struct {
		Span
		Test Expr
		Body []Stmt
		Else []Stmt
	}
	// With is with or async with.
	With struct {
		Span
		Async bool
		Items []*WithItem
		Body  []Stmt
	}
	// Match is a match statement.
	Match struct {
		Span
		Subject Expr
		Cases   []*MatchCase
	}
	// Raise is raise Exc from Cause; both may be nil.
	Raise struct {
		Span
		Exc   Expr
		Cause Expr
	}
	// Try is a try statement; Star says that its handlers are except*.
	Try struct {
		Span
		Star     bool
		Body     []Stmt
		Handlers []*ExceptHandler
		Else     []Stmt
		Finally  []Stmt
	}
	// Assert is assert Test, Msg; Msg may be nil.
	Assert struct {
		Span
		Test Expr
		Msg  Expr
	}
	// Import is import a.b as c.
	Import struct {
		Span
		Names []*Alias
	}
	// ImportFrom is from ..Module import Names. Level counts the dots.
	ImportFrom struct {
		Span
		Module     string
		ModuleSpan Span // the dots and the name
		Level      int
		Names      []*Alias
	}
	// Global is a global statement.
	Global struct {
		Span
		Names []string
	}
	// Nonlocal is a nonlocal statement.
	Nonlocal struct {
		Span
		Names []string
	}
	// ExprStmt is an expression used as a statement (ast.Expr).
	ExprStmt struct {
		Span
		Value Expr
	}
	// Pass is a pass statement.
	Pass struct{ Span }
	// Break is a break statement.
	Break struct{ Span }
	// Continue is a continue statement.
	Continue struct{ Span }
)

// Expressions.
type (
	// BoolOp is a chain of And or of Or.
	BoolOp struct {
		Span
		Op     Op
		Values []Expr
	}
	// NamedExpr is Target := Value.
	NamedExpr struct {
		Span
		Target *Name
		Value  Expr
	}
	// BinOp is Left Op Right.
	BinOp struct {
		Span
		Left  Expr
		Op    Op
		Right Expr
	}
	// UnaryOp is Invert, Not, UAdd or USub applied to Operand.
	UnaryOp struct {
		Span
		Op      Op
		Operand Expr
	}
	// Lambda is a lambda expression.
	Lambda struct {
		Span
		Args      *Arguments
		Body      Expr
		Generator bool // the body itself holds a yield
	}
	// IfExp is Body if Test else Else.
	IfExp struct {
		Span
		Test Expr
		Body Expr
		Else Expr
	}
	// Dict is a dict display. A nil key marks **value.
	Dict struct {
		Span
		Keys   []Expr
		Values []Expr
	}
	// Set is a set display.
	Set struct {
		Span
		Elts []Expr
	}
	// ListComp is a list comprehension.
	ListComp struct {
		Span
		Elt        Expr
		Generators []*Comprehension
	}
	// SetComp is a set comprehension.
	SetComp struct {
		Span
		Elt        Expr
		Generators []*Comprehension
	}
	// DictComp is a dict comprehension.
	DictComp struct {
		Span
		Key        Expr
		Value      Expr
		Generators []*Comprehension
	}
	// GeneratorExp is a generator expression.
	GeneratorExp struct {
		Span
		Elt        Expr
		Generators []*Comprehension
	}
	// Await is an await expression.
	Await struct {
		Span
		Value Expr
	}
	// Yield is a yield expression; Value may be nil.
	Yield struct {
		Span
		Value Expr
	}
	// YieldFrom is a yield from expression.
	YieldFrom struct {
		Span
		Value Expr
	}
	// Compare is Left Ops[0] Comparators[0] Ops[1] Comparators[1] and so on.
	Compare struct {
		Span
		Left        Expr
		Ops         []Op
		Comparators []Expr
	}
	// Call is a call. Args may hold *Starred.
	Call struct {
		Span
		Func     Expr
		Lparen   int // offset of the opening parenthesis; the closing one is at End-1
		Args     []Expr
		Keywords []*Keyword
	}
	// FormattedValue is one {field} of an f-string or a t-string.
	FormattedValue struct {
		Span
		Value      Expr
		Conversion byte       // 0, 's', 'r' or 'a'
		FormatSpec *JoinedStr // may be nil
	}
	// JoinedStr is an f-string, joined with the literals beside it. Values are
	// *Constant and *FormattedValue; f"{x=}" is already spelled out as both.
	JoinedStr struct {
		Span
		Values []Expr
	}
	// TemplateStr is a t-string (Python 3.14), with Values as in JoinedStr.
	TemplateStr struct {
		Span
		Values []Expr
	}
	// Constant is a literal. Adjacent strings are joined and escapes are resolved.
	Constant struct {
		Span
		Kind ConstKind
		// Str is the value of a Str or Bytes, and the decimal digits of a BigInt.
		// A lone surrogate is kept as its three bytes (WTF-8).
		Str   string
		Int   int64   // the value of an Int
		Float float64 // the value of a Float or Imaginary
	}
	// Attribute is Value.Attr.
	Attribute struct {
		Span
		Value Expr
		Attr  string
		Ctx   Context
	}
	// Subscript is Value[Slice].
	Subscript struct {
		Span
		Value Expr
		Slice Expr
		Ctx   Context
	}
	// Starred is *Value.
	Starred struct {
		Span
		Value Expr
		Ctx   Context
	}
	// Name is an identifier, normalised (NFKC) as Python does.
	Name struct {
		Span
		ID  string
		Ctx Context
		// Number is its own within a Module, and less than NameCount. It indexes tables about names.
		Number int32
	}
	// List is a list display.
	List struct {
		Span
		Elts []Expr
		Ctx  Context
	}
	// Tuple is a tuple display.
	Tuple struct {
		Span
		Elts          []Expr
		Ctx           Context
		Parenthesized bool
	}
	// Slice is Lower:Upper:Step inside a subscript; each may be nil.
	Slice struct {
		Span
		Lower Expr
		Upper Expr
		Step  Expr
	}
)

// Patterns.
type (
	// MatchValue matches a literal or a dotted name by equality.
	MatchValue struct {
		Span
		Value Expr
	}
	// MatchSingleton matches None, True or False by identity.
	MatchSingleton struct {
		Span
		Kind ConstKind
	}
	// MatchSequence is [a, b] or (a, b).
	MatchSequence struct {
		Span
		Patterns []Pattern
	}
	// MatchMapping is {key: pattern, **Rest}.
	MatchMapping struct {
		Span
		Keys     []Expr
		Patterns []Pattern
		Rest     string
	}
	// MatchClass is Cls(pattern, attr=pattern).
	MatchClass struct {
		Span
		Cls         Expr
		Patterns    []Pattern
		KwdAttrs    []string
		KwdPatterns []Pattern
	}
	// MatchStar is *Name in a sequence; Name is empty for *_.
	MatchStar struct {
		Span
		Name string
	}
	// MatchAs is Pattern as Name, a capture (no Pattern), or _ (neither).
	MatchAs struct {
		Span
		Pattern Pattern
		Name    string
	}
	// MatchOr is a | b.
	MatchOr struct {
		Span
		Patterns []Pattern
	}
)

// Parts of statements and expressions.
type (
	// Arguments are the parameters of a function. Unlike in CPython's ast, each
	// default is kept on its Arg.
	Arguments struct {
		Span
		PosOnly []*Arg
		Args    []*Arg
		VarArg  *Arg // may be nil
		KwOnly  []*Arg
		KwArg   *Arg // may be nil
	}
	// Arg is one parameter. Its span covers the name and annotation, not the default.
	Arg struct {
		Span
		Name       string
		Annotation Expr // may be nil
		Default    Expr // may be nil
	}
	// Keyword is Name=Value in a call, or **Value when Name is empty.
	Keyword struct {
		Span
		Name  string
		Value Expr
	}
	// Alias is Name as AsName in an import. Name may be dotted, or "*".
	Alias struct {
		Span
		Name   string
		AsName string
	}
	// WithItem is Context as Target; Target may be nil.
	WithItem struct {
		Span
		Context Expr
		Target  Expr
	}
	// ExceptHandler is except Type as Name; Type may be nil and Name empty.
	ExceptHandler struct {
		Span
		Type Expr
		Name string
		Body []Stmt
	}
	// Comprehension is one for clause, with the if clauses after it.
	Comprehension struct {
		Span
		Async  bool
		Target Expr
		Iter   Expr
		Ifs    []Expr
	}
	// MatchCase is case Pattern if Guard; Guard may be nil.
	MatchCase struct {
		Span
		Pattern Pattern
		Guard   Expr
		Body    []Stmt
	}
	// TypeParam is T, *Ts or **P in square brackets; Stars counts the asterisks.
	TypeParam struct {
		Span
		Name    string
		Stars   int
		Bound   Expr // may be nil
		Default Expr // may be nil
	}
)
