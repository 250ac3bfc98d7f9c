package hadoop

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/writable"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// launch is the am-container-spec of a submission.
type launch struct {
	Resources   []entry[localResource] `xml:"local-resources>entry"`
	Environment []entry[string]        `xml:"environment>entry"`
	Commands    []string               `xml:"commands>command"`
	ServiceData []entry[string]        `xml:"service-data>entry"`
	Tokens      []entry[string]        `xml:"credentials>tokens>entry"`
	Secrets     []entry[string]        `xml:"credentials>secrets>entry"`
	ACLs        []entry[string]        `xml:"application-acls>entry"`
}

// entry is one pair of a Java map.
type entry[V any] struct {
	Key   string `xml:"key"`
	Value V      `xml:"value"`
}

type localResource struct {
	URL        string  `xml:"resource"`
	Type       string  `xml:"type"`
	Visibility string  `xml:"visibility"`
	Size       int64   `xml:"size"`
	Timestamp  int64   `xml:"timestamp"`
	Pattern    *string `xml:"pattern"`
}

func (l *launch) context() (*yarnpb.ContainerLaunchContext, error) {
	ctx := &yarnpb.ContainerLaunchContext{Command: l.Commands}
	for _, e := range l.Environment {
		ctx.Environment = append(ctx.Environment, &yarnpb.StringStringMap{Key: &e.Key, Value: &e.Value})
	}
	tokens := credentials.Credentials{Secrets: map[string][]byte{}}
	err := errors.Join(
		each("local-resources", l.Resources, func(name string, r localResource) error {
			message, err := r.message()
			ctx.LocalResources = append(ctx.LocalResources, &yarnpb.StringLocalResourceMap{Key: &name, Value: message})
			return err
		}),
		each("service-data", l.ServiceData, func(service, text string) error {
			data, err := decodeBase64(text)
			if len(data) > 0 {
				ctx.ServiceData = append(ctx.ServiceData, &yarnpb.StringBytesMap{Key: &service, Value: data})
			}
			return err
		}),
		each("application-acls", l.ACLs, func(key, list string) error {
			access, err := enum[yarnpb.ApplicationAccessType]("key", key, "APPACCESS_")
			ctx.ApplicationAcls = append(ctx.ApplicationAcls, &yarnpb.ApplicationACLMap{AccessType: &access, Acl: &list})
			return err
		}),
		each("tokens", l.Tokens, func(alias, text string) error {
			token, err := decodeToken(text)
			tokens.SetToken(alias, token)
			return err
		}),
		each("secrets", l.Secrets, func(alias, text string) (err error) {
			tokens.Secrets[alias], err = decodeBase64(text)
			return err
		}),
	)
	ctx.Tokens = tokens.Bytes()
	return ctx, err
}

// each converts the entries of one map, and says which is at fault.
func each[V any](member string, entries []entry[V], convert func(key string, value V) error) error {
	for _, e := range entries {
		if err := convert(e.Key, e.Value); err != nil {
			return fmt.Errorf("%s entry %q: %w", member, e.Key, err)
		}
	}
	return nil
}

func (r *localResource) message() (*yarnpb.LocalResource, error) {
	location, errURL := parseURL(strings.TrimSpace(r.URL))
	kind, errKind := enum[yarnpb.LocalResourceType]("type", r.Type, "")
	visibility, errVisibility := enum[yarnpb.LocalResourceVisibility]("visibility", r.Visibility, "")
	return &yarnpb.LocalResource{
		Resource: location, Type: &kind, Visibility: &visibility, Size: &r.Size, Timestamp: &r.Timestamp, Pattern: r.Pattern,
	}, errors.Join(errURL, errKind, errVisibility)
}

func parseURL(text string) (*yarnpb.URL, error) {
	parsed, err := url.Parse(text)
	port := uint64(0)
	if err == nil && parsed.Port() != "" {
		port, err = strconv.ParseUint(parsed.Port(), 10, 16)
	}
	if err != nil || parsed.Path == "" {
		return nil, errors.New("resource is not a URL such as hdfs://namenode:8020/apps/job.jar")
	}
	// To Hadoop a port of -1 means none, and an unset one means 0.
	location := &yarnpb.URL{File: &parsed.Path, Port: new(int32(-1))}
	if parsed.Scheme != "" {
		location.Scheme = &parsed.Scheme
	}
	if parsed.Host != "" {
		location.Host = new(parsed.Hostname())
	}
	if port != 0 {
		location.Port = new(int32(port))
	}
	if parsed.User != nil {
		location.UserInfo = new(parsed.User.String())
	}
	return location, nil
}

// decodeBase64 takes both alphabets, with or without padding, as Hadoop does.
func decodeBase64(text string) ([]byte, error) {
	data, err := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "", " ", "").Replace(text))
	if err != nil {
		return nil, errors.New("the value is not base64")
	}
	return data, nil
}

func decodeToken(text string) (*yarnpb.Token, error) {
	data, err := decodeBase64(text)
	if err != nil {
		return nil, err
	}
	r := writable.NewReader(data)
	token := &yarnpb.Token{Identifier: r.Bytes(), Password: r.Bytes(), Kind: new(string(r.Bytes())), Service: new(string(r.Bytes()))}
	if r.Err() != nil {
		return nil, errors.New("the value is not a token as Token.encodeToUrlString writes one")
	}
	return token, nil
}

// enum returns the value of a protobuf enumeration that text names, in any case
// and without the prefix that the wire gives its names.
func enum[E interface {
	~int32
	protoreflect.Enum
}](what, text, prefix string) (E, error) {
	values := E(0).Descriptor().Values()
	names := make([]string, values.Len())
	for i := range names {
		names[i] = strings.TrimPrefix(string(values.Get(i).Name()), prefix)
		if strings.EqualFold(names[i], strings.TrimSpace(text)) {
			return E(values.Get(i).Number()), nil
		}
	}
	return 0, fmt.Errorf("%s is %q, not one of %s", what, text, javaList(names))
}
