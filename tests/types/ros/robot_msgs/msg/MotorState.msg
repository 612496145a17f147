# In memory this is padded to 56 bytes. On the wire the next one starts in that padding.
uint8 mode
float32 position
float32 velocity
float32 acceleration
float32 torque
int16[2] temperature
float32 voltage
uint32[2] sensor
uint32 status
uint32[3] spare
uint8 faults
