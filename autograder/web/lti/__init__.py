"""LTI 1.3: registering with an LMS, its courses, launches and the assignment picker."""
