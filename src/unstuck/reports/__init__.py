"""What a stream of decisions adds up to, whether it comes from the log or from a replay.

    loops      follows each problem through its decisions; blocks says how its blocks ended
    activity   what the gate did: `unstuck report`
    history    what it would have done: the summary of `unstuck replay`
    page       either of those as one HTML file

Nothing here changes the gate's state.
"""
