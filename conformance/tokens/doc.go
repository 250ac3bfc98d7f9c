// Package tokens runs jobs on a Kerberos cluster with a Kerberos HDFS, and follows their tokens:
// who can use them, how long they last, and where they must never show.
package tokens
