package workspace

import (
	"os"
	"syscall"
)

func countLinks(file *os.File) (int, error) {
	var info syscall.ByHandleFileInformation
	err := syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info)
	return int(info.NumberOfLinks), err
}
