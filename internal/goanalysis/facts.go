package goanalysis

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
)

// fact is something that an analyser has learnt of an object, such as that a function wraps Printf.
type fact struct {
	// Object is "F", "T.M", or "F#0" for a parameter. It is empty for the package itself.
	Object string
	Type   string
	// Value is JSON, which unlike gob is the same bytes in every process.
	Value string
}

func (f fact) owner() string {
	owner, _, _ := strings.Cut(f.Object, "#")
	return owner
}

func (f fact) member() string { return f.owner()[strings.IndexByte(f.owner(), '.')+1:] }

// facts are one package's, sorted.
type facts []fact

func (all facts) about(object string) facts {
	from, _ := slices.BinarySearchFunc(all, object, func(f fact, object string) int { return cmp.Compare(f.Object, object) })
	to := from
	for to < len(all) && all[to].Object == object {
		to++
	}
	return all[from:to]
}

func (all facts) returns(function string) bool {
	return !slices.ContainsFunc(all.about(function), func(f fact) bool { return f.Type == "*ctrlflow.noReturn" })
}

func (all facts) exported() facts {
	return slices.DeleteFunc(slices.Clone(all), func(f fact) bool { return f.Object != "" && !token.IsExported(f.member()) })
}

func (all facts) id() digest { return digestOf(fmt.Append(nil, all)) }

// eachObject visits the objects that a stored fact can be about: the named ones of a package, and their members.
func eachObject(pkg *types.Package, ids []string, visit func(id string, object types.Object)) {
	withParams := func(id string, object types.Object) {
		visit(id, object)
		if function, ok := object.(*types.Func); ok {
			for i, params := 0, function.Signature().Params(); i < params.Len(); i++ {
				if _, isSlice := params.At(i).Type().Underlying().(*types.Slice); isSlice {
					visit(id+"#"+strconv.Itoa(i), params.At(i))
				}
			}
		}
	}
	for _, id := range ids {
		object := pkg.Scope().Lookup(id)
		if object == nil {
			continue
		}
		withParams(id, object)
		if named, ok := object.Type().(*types.Named); ok && named.Obj() == object {
			for method := range named.Methods() {
				withParams(id+"."+method.Name(), method)
			}
		} else if _, isVar := object.(*types.Var); !isVar || ok {
			continue
		}
		switch underlying := object.Type().Underlying().(type) {
		case *types.Struct:
			for field := range underlying.Fields() {
				visit(id+"."+field.Name(), field)
			}
		case *types.Interface:
			for method := range underlying.ExplicitMethods() {
				visit(id+"."+method.Name(), method)
			}
		}
	}
}

// factTable holds the facts in play while one package is analysed.
type factTable struct {
	mu sync.Mutex
	// byType maps a fact's type to its subjects, each a types.Object or a *types.Package.
	byType map[string]map[any]analysis.Fact
	kinds  map[string]reflect.Type
	// fixed are the functions whose bodies were left out, so that nothing can be learnt of them now.
	fixed   map[any]bool
	decoded map[fact]analysis.Fact
}

func newFactTable(analyzers []*analysis.Analyzer) *factTable {
	table := &factTable{
		byType: map[string]map[any]analysis.Fact{}, kinds: map[string]reflect.Type{}, fixed: map[any]bool{}, decoded: map[fact]analysis.Fact{},
	}
	for _, analyzer := range analyzers {
		for _, example := range analyzer.FactTypes {
			table.kinds[typeOf(example)], table.byType[typeOf(example)] = reflect.TypeOf(example).Elem(), map[any]analysis.Fact{}
		}
	}
	return table
}

func typeOf(value analysis.Fact) string { return reflect.TypeOf(value).String() }

// add puts in a package's stored facts.
func (t *factTable) add(pkg *types.Package, stored facts, fixed map[string]bool) (err error) {
	attach := func(id string, subject any) {
		if fixed[id] {
			t.fixed[subject] = true
		}
		for _, f := range stored.about(id) {
			if f.Object = ""; t.decoded[f] == nil {
				t.decoded[f] = reflect.New(t.kinds[f.Type]).Interface().(analysis.Fact)
				err = cmp.Or(err, json.Unmarshal([]byte(f.Value), t.decoded[f]))
			}
			t.byType[f.Type][subject] = t.decoded[f]
		}
	}
	attach("", pkg)
	// A package can have ten thousand constants, and facts about none of them.
	var ids []string
	for _, f := range stored {
		id, _, _ := strings.Cut(f.owner(), ".")
		ids = append(ids, id)
	}
	if fixed != nil {
		ids = pkg.Scope().Names()
	}
	eachObject(pkg, slices.Compact(ids), func(id string, object types.Object) { attach(id, object) })
	return err
}

// of returns a package's facts, to be stored.
func (t *factTable) of(pkg *types.Package) (all facts, err error) {
	encoded := map[analysis.Fact]string{}
	collect := func(id string, subject any) {
		for kind, subjects := range t.byType {
			if value := subjects[subject]; value != nil {
				if encoded[value] == "" {
					data, failure := json.Marshal(value)
					encoded[value], err = string(data), cmp.Or(err, failure)
				}
				all = append(all, fact{id, kind, encoded[value]})
			}
		}
	}
	collect("", pkg)
	eachObject(pkg, pkg.Scope().Names(), func(id string, object types.Object) {
		if object.Pkg() == pkg {
			collect(id, object)
		}
	})
	slices.SortFunc(all, func(a, b fact) int { return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Type, b.Type)) })
	return all, err
}

func (t *factTable) get(subject any, into analysis.Fact) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	value := t.byType[typeOf(into)][subject]
	if value != nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(value).Elem())
	}
	return value != nil
}

func (t *factTable) put(subject any, value analysis.Fact) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.fixed[subject] {
		t.byType[typeOf(value)][subject] = value
	}
}

func (t *factTable) all(analyzer *analysis.Analyzer) (objects []analysis.ObjectFact, packages []analysis.PackageFact) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, example := range analyzer.FactTypes {
		for subject, value := range t.byType[typeOf(example)] {
			switch subject := subject.(type) {
			case types.Object:
				objects = append(objects, analysis.ObjectFact{Object: subject, Fact: value})
			case *types.Package:
				packages = append(packages, analysis.PackageFact{Package: subject, Fact: value})
			}
		}
	}
	return objects, packages
}

// connect lets a pass read and write the table.
func (t *factTable) connect(pass *analysis.Pass) {
	pass.ImportObjectFact = func(object types.Object, into analysis.Fact) bool { return t.get(object, into) }
	pass.ImportPackageFact = func(pkg *types.Package, into analysis.Fact) bool { return t.get(pkg, into) }
	pass.ExportObjectFact = func(object types.Object, value analysis.Fact) { t.put(object, value) }
	pass.ExportPackageFact = func(value analysis.Fact) { t.put(pass.Pkg, value) }
	pass.AllObjectFacts = func() []analysis.ObjectFact {
		objects, _ := t.all(pass.Analyzer)
		return objects
	}
	pass.AllPackageFacts = func() []analysis.PackageFact {
		_, packages := t.all(pass.Analyzer)
		return packages
	}
}
