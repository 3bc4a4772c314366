"""The viewers of ultrasound and of CT or MRI, which run in the browser and fetch only pixels."""
