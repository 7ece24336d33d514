package reader

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"dagwright/internal/catalog"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/stdlib"
	"dagwright/internal/repo"
)

// A model is a library as far as it shapes graphs, written in Python and evaluated as library
// code, so that doubt passes through it as through any other. It stands in whether the library is
// installed or not. Its names are found in any module of the library, as releases move them.

//go:embed models/*_model.py
var modelSource embed.FS

const (
	modelRoot   = repo.LibraryRoot + "/models"
	modelSuffix = "_model"
	// hostModule is what models import from the reader. models/_reader.pyi describes it.
	hostModule = "_reader"
)

var models = sync.OnceValue(func() *repo.Files {
	folder, _ := fs.Sub(modelSource, "models") // the name is valid
	return repo.NewFiles(folder, modelRoot)
})

// modelled holds the top-level names of the libraries that have a model.
var modelled = sync.OnceValue(func() map[string]bool {
	files, _ := modelSource.ReadDir("models") // it is embedded
	tops := map[string]bool{}
	for _, file := range files {
		tops[strings.TrimSuffix(file.Name(), modelSuffix+".py")] = true
	}
	return tops
})

func modelFile(top string) string { return modelRoot + "/" + top + modelSuffix + ".py" }

func isModel(module string) bool {
	top, hasSuffix := strings.CutSuffix(module, modelSuffix)
	return hasSuffix && modelled()[top]
}

// importModel returns a module of a library that has a model, or nil. What the model lacks is unknown.
func (s *session) importModel(name, top string) eval.Value {
	if !modelled()[top] {
		return nil
	}
	return eval.NewModule(name, func(in *eval.Interp, member string) eval.Value {
		model := in.Modules().Lookup(top + modelSuffix)
		if model == nil {
			s.loadingModel = true
			model = in.ImportFrom(top+modelSuffix, modelFile(top), nil)
			s.loadingModel = false
		}
		switch lists := func(list string) bool {
			return slices.Contains(in.All(in.Attr(model, list)), eval.Value(eval.Str(member)))
		}; {
		case lists("__all__"):
			return in.Attr(model, member)
		case lists("SUBMODULES"):
			return nil
		}
		return in.Foreign(name + "." + member)
	})
}

// isSlip reports an exception that a model did not mean to raise. It met input of a shape that it
// does not expect, which is no proof that the library fails.
func isSlip(err *eval.Error) bool {
	return isModel(err.Library) && isFailedLookup(err)
}

func isFailedLookup(err *eval.Error) bool {
	return err.Exception != nil && slices.Contains([]string{"AttributeError", "KeyError", "IndexError", "NameError"}, err.Exception.Class.Name)
}

func (s *session) importHost() eval.Value {
	functions := map[string]func(*session, *eval.Args) eval.Value{
		"at": workOn, "not_modelled": notModelled, "attempt": attemptFile, "release": releaseOf, "takes": takesKeyword,
		"own_attribute": ownAttribute, "kind": fileKind, "is_ignored": isIgnored, "dbt_manifest": dbtManifest,
		"load_yaml": func(s *session, a *eval.Args) eval.Value { return stdlib.PlacedYAML(s.in, a) },
		"unknown":   func(s *session, a *eval.Args) eval.Value { return s.in.Unknown("%s", s.in.Str(a.Pos[0])) },
		"assume": func(s *session, a *eval.Args) eval.Value {
			s.assumeHere(&s.everywhere, s.in.Str(a.Pos[0]))
			return nil
		},
	}
	return eval.NewModule(hostModule, func(_ *eval.Interp, name string) eval.Value { return function(name, functions[name]) })
}

func workOn(s *session, a *eval.Args) eval.Value {
	if mapping, ok := eval.Plain(a.Pos[0]).(*eval.Dict); ok {
		key, _ := text(a.Pos[1])
		if place := mapping.Written(key); place.File != nil {
			s.in.WorkOn(place)
		}
	}
	return nil
}

func notModelled(s *session, a *eval.Args) eval.Value {
	d := append(s.touched(a.Pos[1:]...), s.nearestDoubts())[0]
	if reason, known := text(a.Pos[0]); known && s.in.Uncertain() == nil {
		s.cannotTell(d, "%s", reason)
	} else {
		s.depends(d, "what "+generatorOf(strings.TrimSuffix(s.in.InLibrary(), modelSuffix))+" makes", cmp.Or(s.in.Uncertain(), eval.OriginOf(a.Pos[0])))
	}
	return nil
}

// attemptFile runs a function whose failure the library only logs. The file then loads, but without those DAGs.
func attemptFile(s *session, a *eval.Args) eval.Value {
	err := s.in.Try(func() { s.in.Call(a.Pos[0], a.Pos[1:]...) })
	if err == nil {
		return nil
	}
	reason := "this file's DAGs are left out: " + err.Message
	s.doubts.add(s.unknownOn(s.line(), err.Route[len(err.Route)-1].Place, reason))
	if !isSlip(err) && !s.opts.ShapeOnly {
		s.record.Faults = append(s.record.Faults, Fault{Site: s.site(err.Route), Kind: FaultError, Message: reason, Assumed: reasonOf(err.Assumed)})
	}
	return nil
}

func releaseOf(s *session, a *eval.Args) eval.Value {
	var numbers []eval.Value
	for part := range strings.SplitSeq(s.repo.Release(s.in.Str(a.Pos[0])), ".") {
		if n, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, eval.Int(n))
		}
	}
	return eval.NewTuple(numbers...)
}

// takesKeyword looks at the constructors of BaseOperator, of an operator and of its first base, and at template_fields.
func takesKeyword(s *session, a *eval.Args) eval.Value {
	operator, name := eval.Plain(a.Pos[0]), s.in.Str(a.Pos[1])
	if operator == eval.Value(s.dag) {
		return eval.Bool(name != "dag_id" && s.version().MayHave(catalog.DAGKeyword(name)))
	}
	if catalog.BaseOperator().Accepts(name) {
		return eval.True
	}
	class, isClass := operator.(*eval.Class)
	if !isClass {
		// A function may stand for a class, and another library's class takes what we cannot list.
		return eval.None
	}
	for _, c := range []*eval.Class{class, class.Bases[0]} {
		if s.constructorTakes(c, name) {
			return eval.True
		}
	}
	if operatorOf(class).unlisted {
		return eval.None
	}
	return eval.Bool(s.mentions(s.in.FindAttr(class, "template_fields"), name))
}

func (s *session) constructorTakes(class *eval.Class, name string) bool {
	for _, c := range class.MRO {
		if op, ok := c.Native.(*operator); ok {
			return op.Accepts(name)
		}
		if constructor := s.constructors[c]; constructor != nil {
			return hasParameter(constructor, name)
		}
	}
	return false
}

func ownAttribute(s *session, a *eval.Args) eval.Value {
	name := s.in.Str(a.Pos[1])
	switch owner := eval.Plain(a.Pos[0]).(type) {
	case *eval.Class:
		member, _ := owner.Lookup(name)
		return member
	case *eval.Object:
		if member, _ := owner.Class.Lookup(name); member != nil || owner.Attrs.Lookup(name) != nil {
			return s.in.Attr(owner, name)
		}
	}
	return nil
}

func fileKind(s *session, a *eval.Args) eval.Value {
	switch located, _ := s.repo.Locate(s.in.Str(a.Pos[0])); {
	case s.repo.IsDir(located):
		return eval.Str("folder")
	case s.repo.IsFile(located):
		return eval.Str("file")
	}
	return nil
}

func isIgnored(s *session, a *eval.Args) eval.Value {
	top, _ := s.repo.Locate(s.in.Str(a.Pos[0]))
	rules, walked := ignoreRules{}, "."
	parts := strings.Split(s.in.Str(a.Pos[1]), "/")
	for i, part := range parts {
		if text, err := s.repo.Read(path.Join(top, walked, ignoreFileName)); err == nil {
			rules = rules.with(walked, string(text), s.version())
		}
		if walked = path.Join(walked, part); rules.ignore(walked, i < len(parts)-1) {
			return eval.True
		}
	}
	return eval.False
}

// dbtManifest leaves out the SQL, macros and documentation, which are most of a manifest.
func dbtManifest(s *session, a *eval.Args) eval.Value {
	type resources map[string]struct {
		Type      string          `json:"resource_type"`
		Package   string          `json:"package_name"`
		File      string          `json:"original_file_path"`
		Tags      []string        `json:"tags"`
		FQN       []string        `json:"fqn"`
		Config    json.RawMessage `json:"config"`
		Freshness json.RawMessage `json:"freshness"`
		DependsOn struct {
			Nodes []string `json:"nodes"`
		} `json:"depends_on"`
	}
	spelled := s.in.Str(a.Pos[0])
	located, assumption := s.in.Locate(spelled)
	s.in.Rely(assumption)
	s.in.Opened = append(s.in.Opened, spelled)
	slim, err := s.repo.Memo("dbt manifest "+located, func() (any, error) {
		var manifest struct {
			Nodes     resources `json:"nodes"`
			Sources   resources `json:"sources"`
			Exposures resources `json:"exposures"`
			Metadata  struct {
				Project string `json:"project_name"`
			} `json:"metadata"`
		}
		data, err := s.repo.Read(located)
		if err == nil {
			err = json.Unmarshal(data, &manifest)
		}
		if err != nil {
			return nil, err
		}
		data, err = json.Marshal(manifest)
		return eval.Str(data), err
	})
	if err != nil {
		return eval.Str(fmt.Sprintf("dbt's manifest %s is not read: %v", s.repo.Display(located), err))
	}
	return s.in.Call(s.in.Attr(s.in.Import("json"), "loads"), slim.(eval.Str))
}
