package rpc

import (
	"errors"
	"fmt"
	"strings"
)

// Class is the name of a Java exception. It works as a target of errors.Is.
type Class string

// Classes that do not belong to one protocol.
const (
	// YarnException is never retried. Errors without a class are sent as this.
	YarnException Class = "org.apache.hadoop.yarn.exceptions.YarnException"
	// InvalidToken and AccessControl fail a stock client's call at once.
	InvalidToken  Class = "org.apache.hadoop.security.token.SecretManager$InvalidToken"
	AccessControl Class = "org.apache.hadoop.security.AccessControlException"
	// Stock clients retry these three for 15 minutes, or fail over.
	IOException Class = "java.io.IOException"
	Retriable   Class = "org.apache.hadoop.ipc.RetriableException"
	Standby     Class = "org.apache.hadoop.ipc.StandbyException"

	serverException Class = "org.apache.hadoop.ipc.RpcServerException"
	saslException   Class = "javax.security.sasl.SaslException"
	// notAuthorized is the kind of AccessControl with which Hadoop enforces its policy.
	notAuthorized   Class = "org.apache.hadoop.security.authorize.AuthorizationException"
	versionMismatch Class = "org.apache.hadoop.ipc.RPC$VersionMismatch"
)

// Error returns the class's name without its package.
func (c Class) Error() string { return string(c[strings.LastIndexAny(string(c), ".$")+1:]) }

// Errorf returns an *Error of this class.
func (c Class) Errorf(format string, args ...any) error {
	return &Error{Class: c, Message: fmt.Sprintf(format, args...)}
}

// ClassOf returns the class as which err travels.
func ClassOf(err error) Class { return classOr(err, YarnException) }

func classOr(err error, fallback Class) Class {
	if class, ok := errors.AsType[Class](err); ok {
		return class
	}
	return fallback
}

// Error is a refusal by the server. Any other error from a Client means that
// no answer came, and the call may or may not have been carried out.
type Error struct {
	Class   Class
	Message string
}

// Error returns the message, without the stack trace that a Java server adds.
func (e *Error) Error() string {
	message, _, _ := strings.Cut(e.Message, "\n\tat ")
	if message == "" {
		return e.Class.Error()
	}
	return message
}

// Unwrap returns the class.
func (e *Error) Unwrap() error { return e.Class }

// Is lets AccessControl stand for its subclass too.
func (e *Error) Is(target error) bool { return target == AccessControl && e.Class == notAuthorized }
