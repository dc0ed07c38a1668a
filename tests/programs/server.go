// A server on loopback that answers each line with the count of lines so far. It prints its port.
package main

import (
	"bufio"
	"fmt"
	"log"
	"net"
)

func serve(connection net.Conn) {
	lines := bufio.NewScanner(connection)
	for count := 1; lines.Scan(); count++ {
		if _, err := fmt.Fprintf(connection, ":%d\r\n", count); err != nil {
			log.Fatal(err)
		}
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		connection, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go serve(connection)
	}
}
