wstring text
int32 serial
