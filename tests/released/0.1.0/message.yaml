id: 00000010-0000-0000-0000-000000000000
number: -1099511627776
note: "naïve \"東京\" \U0001F985\n"
blob: AP8gYmluYXJ5
placed: 2024-02-29 12:30:45.123000+00:00
due: 2024-03-01
opens: 09:15:00
delay: P1DT5S
colour: red
state: open
place:
- 1.5
- -0.1
pets:
- type: Cat
  lives: 7
- type: Dog
  good: true
settings:
  retryCount: 3
  hostName: example.org
  other:
  - 1
pair:
- 1
- a
address:
  city: Tromsø
lines:
- item: tea
  price: '3.50'
sizes:
- 3
weights:
  small: 5.0e-324
  large: 1.0e+300
