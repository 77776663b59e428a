rule "Summer sale":
    prices = [20, 30, 60]

rule "Charity":
    @Event playerJoined
    bounty += 10
