// Package yarnpb holds the messages of YARN's protocols, generated from the
// files in proto/schema.
//
// Read fields through their getters, since many defaults are not zero. When
// writing for a Java peer, set zero values explicitly: it takes an absent
// message, string or enum for null.
package yarnpb
