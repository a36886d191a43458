"""Grouping lines into minibatches: the width ladder, the queues and their statistics."""
