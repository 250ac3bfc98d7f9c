package zkstore

import (
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"
)

// fencedACL is the site's ACL for the root, in which only one identity may create
// and delete.
func fencedACL(site []zk.ACL, user, password string) []zk.ACL {
	const exclusive = zk.PermCreate | zk.PermDelete
	acl := zk.DigestACL(exclusive, user, password)
	for _, entry := range site {
		if entry.Perms &^= exclusive; entry.Perms != 0 {
			acl = append(acl, entry)
		}
	}
	return acl
}

// protect gives the site's ACL to a store that was written without one. An ACL
// is not inherited, so the keys in it would otherwise stay readable for good.
// Their node goes last, and so shows whether this is still to do.
func (s *Store) protect() error {
	if exposed, err := s.conn.Exposed(s.amrmKeys()); !exposed {
		return err
	}
	s.log.Warn("the store was readable by anyone, and is being given hadoop.zk.acl", "store", s.String())
	for level := []string{s.root, s.own}; len(level) > 0; {
		children := make([][]string, len(level))
		err := each(len(level), func(i int) (err error) {
			children[i], err = s.protectNode(level[i])
			return err
		})
		if err != nil {
			return err
		}
		var next []string
		for i, names := range children {
			for _, name := range names {
				next = append(next, level[i]+"/"+name)
			}
		}
		level = next
	}
	return s.conn.Protect(s.amrmKeys())
}

// protectNode returns the node's children.
func (s *Store) protectNode(node string) ([]string, error) {
	children, _, err := s.conn.Children(node)
	if err == nil && node != s.root && node != s.amrmKeys() {
		err = s.conn.Protect(node)
	}
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, fmt.Errorf("%s: %w", node, err)
	}
	return children, nil
}
