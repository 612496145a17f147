float32[4] quaternion
float32[3] gyroscope
float32[3] accelerometer
float32[3] angles
int16 temperature
