package settings

import (
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// Match picks a value by the keys that lead to it. An array's items have the array's path.
type Match func(path []string, value any) bool

// Remove takes out the values that match, and the objects and arrays that this leaves empty. The rest keeps its bytes,
// and is nil if nothing is left.
func Remove(content []byte, match Match) (rest []byte, removed int, err error) {
	doc, err := open(content)
	if err != nil {
		return nil, 0, err
	}
	tree, err := hujson.Parse([]byte(doc.text))
	if err != nil {
		return nil, 0, err
	}
	var whole any
	_ = json.Unmarshal([]byte(doc.text), &whole) // open has checked it

	var drops func(node hujson.Value, value any, path []string) bool
	drops = func(node hujson.Value, value any, path []string) bool {
		before := removed
		if len(path) > 0 && match(path, value) {
			removed++
			return true
		}
		switch container := node.Value.(type) {
		case *hujson.Object:
			members, _ := value.(map[string]any) // of repeated keys, value is the last one's
			container.Members = slices.DeleteFunc(container.Members, func(member hujson.ObjectMember) bool {
				key := member.Name.Value.(hujson.Literal).String()
				return drops(member.Value, members[key], append(path, key))
			})
			return removed > before && len(container.Members) == 0
		case *hujson.Array:
			items, _ := value.([]any)
			at := -1
			container.Elements = slices.DeleteFunc(container.Elements, func(item hujson.Value) bool {
				at++
				return at < len(items) && drops(item, items[at], path)
			})
			return removed > before && len(container.Elements) == 0
		}
		return false
	}
	if drops(tree, whole, nil) {
		return nil, removed, nil
	}
	if removed == 0 {
		return content, 0, nil
	}
	tree.Standardize() // no comma after what is now last
	return append([]byte(doc.bom), tree.Pack()...), removed, nil
}
