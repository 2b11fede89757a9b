package sql

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// WithoutLocations returns a copy of a parse tree that is the same however its text was spaced.
func WithoutLocations[T proto.Message](tree T) T {
	tree = proto.CloneOf(tree)
	// Only the function's own error could be returned.
	_ = protorange.Range(tree.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			message.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
				if strings.HasSuffix(string(field.Name()), "location") {
					message.Clear(field)
				}
				return true
			})
		}
		return nil
	})
	return tree
}
