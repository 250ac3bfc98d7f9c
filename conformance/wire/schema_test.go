//go:build conformance

package wire

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
)

func TestOurSchemaIsHadoops(t *testing.T) {
	t.Parallel()
	theirs := hadoopDescriptors(t)
	c := &comparison{t: t, theirs: theirs}
	files := 0
	protoregistry.GlobalFiles.RangeFiles(func(file protoreflect.FileDescriptor) bool {
		if strings.HasPrefix(file.Path(), "fairisle/") {
			files++
			each(file.Messages(), c.message)
			each(file.Enums(), c.enum)
			each(file.Services(), c.service)
		}
		return true
	})
	sources, err := fs.Glob(os.DirFS(product.Root(t)), "proto/schema/fairisle/*/*.proto")
	require.NoError(t, err)
	assert.Len(t, sources, files, "every .proto file is compared")
	t.Logf("compared %d fields and %d methods in %d files", c.fields, c.methods, files)
}

// hadoopDescriptors returns several registries, because two of Hadoop's files
// define the same enum value and cannot share one.
func hadoopDescriptors(t *testing.T) (registries []*protoregistry.Files) {
	const ipc, yarn = "org.apache.hadoop.ipc.protobuf.", "org.apache.hadoop.yarn.proto."
	c := cluster.New(t, cluster.Options{})
	jar := product.Jar(t, os.DirFS("testdata/java"), product.Hadoop(t))
	out := c.Processes.Start(t, c.Java(t, c.Conf, []string{jar}, "Descriptors",
		ipc+"RpcHeaderProtos", ipc+"IpcConnectionContextProtos", ipc+"ProtobufRpcEngine2Protos",
		yarn+"ApplicationClientProtocol", yarn+"ApplicationMasterProtocol", yarn+"ContainerManagementProtocol",
		"org.apache.hadoop.ha.proto.HAServiceProtocolProtos",
		yarn+"ResourceTracker", yarn+"ResourceManagerAdministrationProtocol", yarn+"YarnSecurityTokenProtos",
		yarn+"YarnServerResourceManagerRecoveryProtos")).Succeed(t)
	for line := range strings.FieldsSeq(out) {
		data, err := base64.StdEncoding.DecodeString(line)
		require.NoError(t, err)
		var set descriptorpb.FileDescriptorSet
		require.NoError(t, proto.Unmarshal(data, &set))
		files, err := protodesc.NewFiles(&set)
		require.NoError(t, err)
		registries = append(registries, files)
	}
	return registries
}

func each[D any](list interface {
	Len() int
	Get(int) D
}, visit func(D)) {
	for i := range list.Len() {
		visit(list.Get(i))
	}
}

type comparison struct {
	t               *testing.T
	theirs          []*protoregistry.Files
	fields, methods int
}

// twin finds Hadoop's form of a message, enum or service. It has our name, with
// or without a suffix, in the same parent or at the top of a package.
func (c *comparison) twin(ours protoreflect.Descriptor) protoreflect.Descriptor {
	scopes := []protoreflect.FullName{"hadoop.yarn", "hadoop.common"}
	if parent, nested := ours.Parent().(protoreflect.MessageDescriptor); nested {
		scopes = append([]protoreflect.FullName{c.twin(parent).FullName()}, scopes...)
	}
	for _, scope := range scopes {
		for _, suffix := range []protoreflect.Name{"Proto", "Service", ""} {
			for _, files := range c.theirs {
				if found, err := files.FindDescriptorByName(scope.Append(ours.Name() + suffix)); err == nil {
					return found
				}
			}
		}
	}
	c.t.Fatalf("Hadoop has nothing like %s", ours.FullName())
	return nil
}

func (c *comparison) message(ours protoreflect.MessageDescriptor) {
	theirs := c.twin(ours).(protoreflect.MessageDescriptor)
	each(ours.Messages(), c.message)
	each(ours.Enums(), c.enum)
	each(ours.Fields(), func(field protoreflect.FieldDescriptor) {
		c.fields++
		if twin := theirs.Fields().ByNumber(field.Number()); assert.NotNil(c.t, twin, "%s", field.FullName()) {
			assert.Equal(c.t, shape(twin, protoreflect.Descriptor.FullName), shape(field, c.twinName), "%s", field.FullName())
		}
	})
	each(theirs.Fields(), func(field protoreflect.FieldDescriptor) {
		if field.Cardinality() == protoreflect.Required {
			assert.NotNil(c.t, ours.Fields().ByNumber(field.Number()), "%s is required", field.FullName())
		}
	})
}

func (c *comparison) twinName(ours protoreflect.Descriptor) protoreflect.FullName {
	return c.twin(ours).FullName()
}

// shape is all that matters about a field. Its name counts too, apart from its
// spelling, or two fields of one type could have each other's numbers.
func shape(f protoreflect.FieldDescriptor, nameOf func(protoreflect.Descriptor) protoreflect.FullName) string {
	name := strings.ToLower(strings.ReplaceAll(string(f.Name()), "_", ""))
	text := fmt.Sprintf("%s %s %s packed=%t default=%t", f.Cardinality(), f.Kind(), name, f.IsPacked(), f.HasDefault())
	switch {
	case f.Message() != nil:
		return fmt.Sprint(text, " ", nameOf(f.Message()))
	case f.Enum() != nil:
		text = fmt.Sprint(text, " ", nameOf(f.Enum()))
	}
	return fmt.Sprint(text, " ", f.Default())
}

func (c *comparison) enum(ours protoreflect.EnumDescriptor) {
	values := func(enum protoreflect.EnumDescriptor) (list []string) {
		each(enum.Values(), func(v protoreflect.EnumValueDescriptor) { list = append(list, fmt.Sprint(v.Name(), "=", v.Number())) })
		return list
	}
	assert.Equal(c.t, values(c.twin(ours).(protoreflect.EnumDescriptor)), values(ours), "%s", ours.FullName())
}

func (c *comparison) service(ours protoreflect.ServiceDescriptor) {
	theirs := c.twin(ours).(protoreflect.ServiceDescriptor)
	each(ours.Methods(), func(method protoreflect.MethodDescriptor) {
		c.methods++
		if twin := theirs.Methods().ByName(method.Name()); assert.NotNil(c.t, twin, "%s", method.FullName()) {
			assert.Equal(c.t, twin.Input().FullName(), c.twinName(method.Input()))
			assert.Equal(c.t, twin.Output().FullName(), c.twinName(method.Output()))
		}
	})
}
